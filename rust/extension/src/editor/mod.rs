//! The editor's tools. They come with the extension: there is no plugin to enable.

mod changes;
mod drawing;
mod numbering;
mod playtest;
mod plugin;
mod scan;
mod solids;
mod toolbar;
mod warnings;

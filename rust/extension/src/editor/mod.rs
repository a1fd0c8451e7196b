//! The editor's tools. They come with the extension: there is no plugin to enable.

mod advice;
mod drawing;
mod numbering;
mod playtest;
mod plugin;
mod solids;
mod survey;

pub use advice::warnings;

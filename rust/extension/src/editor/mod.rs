//! The editor's tools. They come with the extension: there is no plugin to enable.

mod addon;
mod canvas_tools;
mod changes;
mod debugger;
mod drawing;
mod export;
mod launcher;
mod live_edit;
mod misses;
mod numbering;
mod play;
mod playtest;
mod plugin;
mod remedies;
mod saves;
mod scan;
mod set_up;
mod solids;
mod table;
mod toolbar;
mod torch;
mod undo;
mod warnings;

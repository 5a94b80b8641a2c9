//! Answers an editor's queries about a script. The input is text, which may be incomplete, and a byte
//! offset. The output is plain data, with no protocol types and no Rhai types.

mod builtin_items;
mod completion;
mod cursor;
mod declarations;
mod item;
mod lexer;
mod names;
mod navigation;
mod options;
mod outline;
mod parsed_file;

pub use completion::list_completions;
pub use cursor::find_word_range;
pub use item::{Item, ItemKind};
pub use navigation::{find_active_call, resolve_at};
pub use outline::{OutlineEntry, OutlineKind, build_outline, has_top_level_steps};
pub use parsed_file::ParsedFile;

//! The check that sibling modules do not import each other in a cycle, at any depth.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use syn::visit::{self, Visit};
use syn::{ItemUse, UseTree};

use crate::files;

const CRATES: [&str; 3] = ["rust/core/src", "rust/extension/src", "rust/xtask/src"];

/// A name is followed through at most this many `use` declarations, which may form a loop.
const MAX_HOPS: usize = 8;

/// The names that lead from a crate's root to a module or an item.
type ItemPath = Vec<String>;

/// The modules of one crate, each with the paths that it names.
#[derive(Default)]
struct Crate(BTreeMap<ItemPath, Named>);

/// The paths that one module names.
#[derive(Default)]
struct Named {
    /// Those in a `use`, and those elsewhere that begin with `crate` or `super`, as they are
    /// written.
    paths: Vec<ItemPath>,
    /// Only those in a `use`.
    imports: Vec<ItemPath>,
}

/// Fails with a list of the cycles, if any crate has one.
pub fn check() -> Result<()> {
    let mut faults = Vec::new();
    for folder in CRATES {
        for cycle in Crate::read(&files::checkout(folder))?.cycles() {
            faults.push(format!("{folder}: {cycle}"));
        }
    }
    ensure!(faults.is_empty(), "these imports form cycles:\n{}", faults.join("\n"));
    Ok(())
}

impl Crate {
    /// Parses every Rust file under a crate's `source` folder.
    fn read(source: &Path) -> Result<Self> {
        let mut modules = Self::default();
        for file in files::list(source, &[])? {
            if file.extension().is_some_and(|extension| extension == "rs") {
                modules.add(&file, &files::read(&source.join(&file))?)?;
            }
        }
        Ok(modules)
    }

    /// Adds the module in `file`, whose path is from the crate's source folder.
    fn add(&mut self, file: &Path, text: &str) -> Result<()> {
        let mut module = ItemPath::new();
        for name in &file.with_extension("") {
            // These files are the module of their folder.
            if name != "mod" && name != "lib" && name != "main" {
                module.push(name.to_string_lossy().into());
            }
        }

        let syntax = syn::parse_file(text).with_context(|| file.display().to_string())?;
        let mut named = Named::default();
        named.visit_file(&syntax);
        self.0.insert(module, named);
        Ok(())
    }

    /// Each cycle, as the list of its imports.
    fn cycles(&self) -> Vec<String> {
        let edges = self.sibling_imports();
        let graph: DiGraphMap<&str, ()> =
            edges.iter().map(|(from, to)| (from.as_str(), to.as_str())).collect();

        // Each group holds modules that can all reach each other. A module in no cycle is a group
        // of its own, with no import inside it.
        let mut cycles = Vec::new();
        for members in tarjan_scc(&graph) {
            let mut imports = Vec::new();
            for (from, to) in &edges {
                if members.contains(&from.as_str()) && members.contains(&to.as_str()) {
                    imports.push(format!("{from} uses {to}"));
                }
            }
            if !imports.is_empty() {
                cycles.push(imports.join(", "));
            }
        }
        cycles
    }

    /// Each import, as the pair of siblings that it lies between: if `a::b::x` uses `a::c::y`, then
    /// `a::b` uses `a::c`.
    fn sibling_imports(&self) -> BTreeSet<(String, String)> {
        let mut edges = BTreeSet::new();
        for (module, named) in &self.0 {
            for path in &named.paths {
                let Some(target) = self.defining_module(module, path, 0) else { continue };
                // There is no fork between a module and one that is inside it.
                if let Some(fork) = module.iter().zip(&target).position(|(own, other)| own != other)
                {
                    edges.insert((module[..=fork].join("::"), target[..=fork].join("::")));
                }
            }
        }
        edges
    }

    /// The module that defines what `path` names when it is written in `from`. A name that a module
    /// only imports or re-exports is followed; `hops` counts how often that was done.
    fn defining_module(&self, from: &ItemPath, path: &[String], hops: usize) -> Option<ItemPath> {
        let mut module = from.clone();
        for name in path {
            let child = [module.clone(), vec![name.clone()]].concat();
            if name == "crate" {
                module.clear();
            } else if name == "super" {
                module.pop();
            } else if self.0.contains_key(&child) {
                module = child;
            } else if name != "self" {
                // The name is no module, so it is an item: imported into this module, or else its
                // own.
                let imports = &self.0.get(&module)?.imports;
                return match imports.iter().find(|import| import.last() == Some(name)) {
                    Some(import) if hops < MAX_HOPS => {
                        self.defining_module(&module, import, hops + 1)
                    }
                    _ => Some(module),
                };
            }
        }
        Some(module)
    }
}

impl Named {
    /// Adds each path of a `use` declaration. `prefix` is what comes before `tree` in it.
    fn add_imports(&mut self, mut prefix: ItemPath, tree: &UseTree) {
        match tree {
            UseTree::Path(step) => {
                prefix.push(step.ident.to_string());
                self.add_imports(prefix, &step.tree);
                return;
            }
            UseTree::Group(group) => {
                for item in &group.items {
                    self.add_imports(prefix.clone(), item);
                }
                return;
            }
            UseTree::Name(name) => prefix.push(name.ident.to_string()),
            UseTree::Rename(renamed) => prefix.push(renamed.ident.to_string()),
            UseTree::Glob(_) => {}
        }
        self.imports.push(prefix.clone());
        self.paths.push(prefix);
    }
}

impl Visit<'_> for Named {
    fn visit_item_use(&mut self, item: &ItemUse) {
        self.add_imports(ItemPath::new(), &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let names: ItemPath = path.segments.iter().map(|step| step.ident.to_string()).collect();
        if names.len() > 1 && (names[0] == "crate" || names[0] == "super") {
            self.paths.push(names);
        }
        visit::visit_path(self, path);
    }

    // In a module of tests, `super` is the file itself.
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cycles(sources: &[(&str, &str)]) -> Vec<String> {
        let mut modules = Crate::default();
        for (file, text) in sources {
            modules.add(Path::new(file), text).unwrap();
        }
        modules.cycles()
    }

    #[test]
    fn a_cycle_is_found_through_folders_and_names_that_are_handed_on() {
        let mut sources = vec![
            ("lib.rs", ""),
            ("a/mod.rs", "pub use b::Thing;"),
            ("a/b.rs", "pub struct Thing; fn f() { super::c::d::g() }"),
            ("a/c/mod.rs", ""),
            ("a/c/d.rs", "pub fn g() {}"),
        ];
        assert!(cycles(&sources).is_empty());
        sources.push(("a/c/e.rs", "use crate::a::{Thing};"));
        assert_eq!(cycles(&sources), ["a::b uses a::c, a::c uses a::b"]);
    }
}

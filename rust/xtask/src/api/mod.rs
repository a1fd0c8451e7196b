//! The check that every engine name in the source exists in each supported version of Godot.
//!
//! The compiler checks calls through the bindings. Nothing else checks a name in a string, a hash in
//! `engine/direct/`, or GDScript against any engine but the one that happens to be installed.

mod gdscript;
mod mention;
mod older_paths;
mod reference;
mod rust;
mod tokens;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use mention::{Guard, Mention, Scan};
pub use older_paths::{ACT_AS, OLDER_PATHS};
use reference::{Minor, References};

use crate::{files, manual};

const LIBRARY: &str = "rust/extension/src";

/// Names that are handed to the engine, and that its reference leaves out.
const UNLISTED: [&str; 2] = ["GDScriptFunctionState", "center_at"];

/// Everyday words that a later engine happens to have as members of classes that we do not use.
const COINCIDENCES: [&str; 5] = ["connections", "edit", "formats", "image", "tags"];

/// What is wrong in the checkout, each with what to do about it.
pub fn check() -> Result<Vec<String>> {
    let references = References::load()?;
    let scan = scan_checkout(&references)?;
    let mut faults = faults(&references, &scan);

    // This also shows that the scan still finds what it is there for.
    for name in OLDER_PATHS.iter().flat_map(|path| path.names) {
        if !scan.mentions.iter().any(|mention| mention.is_in_library && mention.name == *name) {
            faults.push(format!("the library does not use `{name}`; take it out of OLDER_PATHS"));
        }
    }
    Ok(faults)
}

fn scan_checkout(references: &References) -> Result<Scan> {
    let mut scan = Scan::default();
    let mut rust_sources = Vec::new();
    for folder in ["godot_project", LIBRARY, "tests"] {
        for file in files::list(&files::checkout(folder), &[".godot", "bin"])? {
            let file = Path::new(folder).join(file).display().to_string();
            let path = files::checkout(&file);
            match path.extension().and_then(|extension| extension.to_str()) {
                Some("rs") => {
                    let text = files::read(&path)?;
                    rust_sources.push(rust::Source::parse(&file, &text)?);
                    scan_help_samples(references, &file, &text, &mut scan);
                }
                Some("gd" | "tres" | "tscn") => {
                    gdscript::scan(references, &file, &files::read(&path)?, &mut scan);
                }
                Some("js") if folder == LIBRARY => scan.add_words_of(&files::read(&path)?),
                _ => {}
            }
        }
    }
    rust::scan(references, &rust_sources, &mut scan)?;
    for sample in manual::samples()? {
        let file = format!("{}, {}", sample.page.display(), sample.name);
        gdscript::scan(references, &file, &sample.script, &mut scan);
    }
    Ok(scan)
}

/// Scans the GDScript in doc comments, which the editor shows as help.
fn scan_help_samples(references: &References, file: &str, rust: &str, scan: &mut Scan) {
    for rest in rust.split("/// ```gdscript").skip(1) {
        let sample = rest.split("```").next().unwrap_or_default().replace("///", "");
        gdscript::scan(references, &format!("{file}, a sample"), &sample, scan);
    }
}

fn faults(references: &References, scan: &Scan) -> Vec<String> {
    let mut faults = BTreeSet::new();
    for mention in &scan.mentions {
        if let Some(fault) = fault(references, scan, mention) {
            faults.insert(format!("{}: `{}` {fault}", mention.place, mention.name));
        }
    }
    faults.into_iter().collect()
}

/// What is wrong with one mention, as the rest of a sentence that begins with its name.
fn fault(references: &References, scan: &Scan, mention: &Mention) -> Option<String> {
    let versions = mention.versions(references, scan);
    let Some(&since) = versions.first() else {
        return fault_of_unknown(scan, mention);
    };
    if versions.len() == references.0.len() || COINCIDENCES.contains(&mention.name.as_str()) {
        return None;
    }

    let mut all_versions = references.0.iter().map(|reference| reference.minor);
    match all_versions.find(|minor| *minor > since && !versions.contains(minor)) {
        Some(gone) if mention.guard != Guard::Existence => {
            Some(format!("is gone from Godot 4.{gone}. Use what replaces it."))
        }
        Some(_) => None,
        None => fault_of_newer(mention, since),
    }
}

fn fault_of_unknown(scan: &Scan, mention: &Mention) -> Option<String> {
    let name = &mention.name;
    if let Some(hash) = mention.hash {
        let class = mention.class.as_deref().unwrap_or("any class");
        return Some(format!("is no method of {class} with the hash {hash}, in any version."));
    }
    let is_ours = scan.declared.contains(name) || scan.library_words.contains(name);
    // No name of the engine's is in camel case, and most of a browser's are.
    let is_javascript = name.starts_with(char::is_lowercase) && name.contains(char::is_uppercase);
    if mention.must_exist && !is_ours && !is_javascript && !UNLISTED.contains(&name.as_str()) {
        return Some("is in no version of Godot. Correct it, or add it to UNLISTED.".into());
    }
    None
}

fn fault_of_newer(mention: &Mention, since: Minor) -> Option<String> {
    let is_tested = OLDER_PATHS.iter().any(|path| path.names.contains(&mention.name.as_str()));
    let advice = match mention.guard {
        Guard::Impossible => {
            "An older engine cannot even parse this, so do without it, or reach it through a string.".into()
        }
        Guard::Version(asked) if asked < since && mention.is_in_library => {
            format!("Guard it with `version::is_at_least(4, {since})` in the same file.")
        }
        Guard::Version(asked) if asked < since => format!(
            "Compare `Engine.get_version_info().hex` with 0x04{since:02x}00 in the same function, or ask `has_method()`."
        ),
        _ if mention.is_in_library && !is_tested => {
            "Add it to OLDER_PATHS, with a test of what the library does without it.".into()
        }
        _ => return None,
    };
    Some(format!("is new in Godot 4.{since}, as it is used here. {advice}"))
}

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use super::*;

    static REFERENCES: LazyLock<References> = LazyLock::new(|| References::load().unwrap());

    fn in_gdscript(script: &str) -> String {
        let mut scan = Scan::default();
        gdscript::scan(&REFERENCES, "a.gd", script, &mut scan);
        faults(&REFERENCES, &scan).join("\n")
    }

    fn in_rust(code: &str) -> String {
        let mut scan = Scan::default();
        let hashes = "impl Returned for bool { const HASH: i64 = 36_873_697; }";
        let source = rust::Source::parse("a.rs", &format!("{hashes} {code}")).unwrap();
        rust::scan(&REFERENCES, &[source], &mut scan).unwrap();
        faults(&REFERENCES, &scan).join("\n")
    }

    #[test]
    fn a_newer_name_in_gdscript_is_found_however_it_is_reached() {
        for (line, fault) in [
            (
                "tree.root.notify_mouse_entered()",
                "a.gd:3: `notify_mouse_entered` is new in Godot 4.4",
            ),
            ("x.call(&\"is_animation_active\")", "`is_animation_active` is new in Godot 4.6"),
            ("FoldableContainer.new()", "`FoldableContainer` is new in Godot 4.5"),
            ("s.connect(f, CONNECT_APPEND_SOURCE_OBJECT)", "is new in Godot 4.5"),
            ("var ages: Dictionary[String, int]", "`Dictionary[]` is new in Godot 4.4"),
            ("code(\"func f():\\n\\tOS.get_temp_dir()\")", "`get_temp_dir` is new in Godot 4.4"),
            // Other classes have had these three names all along.
            ("var ages = {}; ages.sort()", "`sort` is new in Godot 4.4"),
            ("FileAccess.get_size(path)", "`get_size` is new in Godot 4.5"),
            ("get_tree().get_root().get_stretch_transform()", "is new in Godot 4.4"),
            // The last argument is new.
            ("item.add_button(0, icon, 1, false, tip, description)", "`add_button` is new"),
        ] {
            let found = in_gdscript(&format!("extends Node\nfunc f():\n\t{line}"));
            assert!(found.contains(fault), "{line} gave: {found}");
        }
    }

    #[test]
    fn a_guard_in_gdscript_holds_only_for_its_function_and_its_version() {
        let call = "\t\twindow.notify_mouse_entered()\n";
        let by_version = "func f():\n\tif Engine.get_version_info().hex >= 0x040400:\n";
        let by_name = "func f():\n\tif window.has_method(\"notify_mouse_entered\"):\n";
        assert_eq!(in_gdscript(&format!("{by_version}{call}")), "");
        assert_eq!(in_gdscript(&format!("{by_name}{call}")), "");
        assert_ne!(in_gdscript(&format!("{by_version}\t\tpass\nfunc g():\n{call}")), "");
        assert_ne!(in_gdscript(&format!("{by_version}\t\tx.is_animation_active()")), "");
        assert!(in_gdscript(&format!("{by_version}\t\tDPITexture.new()")).contains("even parse"));
    }

    #[test]
    fn a_scripts_own_names_and_comments_are_not_the_engines() {
        let script = "func get_temp_dir():\n\t# is_animation_active\n\t$Logger.get_temp_dir()";
        assert_eq!(in_gdscript(script), "");
    }

    #[test]
    fn a_newer_name_in_rust_needs_a_guard_and_a_test() {
        let call = r#"fn f() { node.try_call("is_animation_active", &[]) }"#;
        assert!(in_rust(call).contains("version::is_at_least(4, 6)"));
        assert_eq!(in_rust(&format!("{call} fn g() {{ version::is_at_least(4, 6) }}")), "");
        let untested = r#"fn f() { if is_at_least(4, 4) { os.call("get_temp_dir", &[]) } }"#;
        assert!(in_rust(untested).contains("OLDER_PATHS"));
        let script = r#"const SCRIPT: &str = "func f():\n\tOS.get_temp_dir()";"#;
        assert!(in_rust(script).contains("`get_temp_dir` is new"));
    }

    #[test]
    fn a_wrong_name_or_hash_in_rust_is_found() {
        for (code, fault) in [
            (r#"node.is_class("Camera2d")"#, "in no version"),
            (r#"Class::new("TileLayer")"#, "in no version"),
            (r#"Method::new("Node", "get_parent", 1)"#, "no method of Node with the hash 1"),
            (r#"Method::new("Node", "get_parent", bool::HASH)"#, "no method of Node"),
            (r#"static G: Getter<bool> = Getter::new("Node", "is_visible");"#, "no method of Node"),
            (
                r#"const A: R = Read::Bool("is_flipped_h"); const T: U = &[("Timer", &[A])];"#,
                "of Timer",
            ),
        ] {
            assert!(in_rust(code).contains(fault), "{code} gave: {}", in_rust(code));
        }
        assert_eq!(in_rust(r#"static G: Getter<bool> = Getter::new("Timer", "is_paused");"#), "");
    }
}

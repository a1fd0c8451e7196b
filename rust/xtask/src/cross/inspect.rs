//! Checks that a library will load on a player's machine, by what it imports and exports.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use object::read::macho::{FatArch, MachOFatFile32};
use object::{Architecture, Object};
use wasmparser::{Parser, Payload, TypeRef};

use crate::platform::Platform;

/// The function by which Godot starts the extension.
const ENTRY: &str = "checkpoints_init";
/// The entry, and the few symbols that gdext and the linker add.
const MAX_EXPORTS: usize = 64;
/// A Linux library may need nothing newer than glibc 2.17.
const NEWEST_GLIBC_MINOR: u32 = 17;

/// How the imports begin that a web library has if it can unwind.
const EXCEPTION_IMPORTS: [&str; 5] = [
    "__cpp_exception",
    "invoke_",
    "__cxa_find_matching_catch",
    "__resumeException",
    "_Unwind_Raise",
];

/// What a binary needs from outside, and what it offers.
#[derive(Default)]
struct Linkage {
    libraries: BTreeSet<String>,
    imports: BTreeSet<String>,
    exports: BTreeSet<String>,
}

/// Fails if the library cannot be shipped, and otherwise describes it in a line.
pub fn check(platform: Platform, bytes: &[u8], build_folders: &[PathBuf]) -> Result<String> {
    let text = String::from_utf8_lossy(bytes);
    for folder in build_folders {
        ensure!(!text.contains(&*folder.to_string_lossy()), "it names {}", folder.display());
    }

    let linkage = match platform {
        Platform::Web => read_wasm(bytes)?,
        Platform::Macos => read_universal(bytes)?,
        _ => read_native(bytes)?,
    };
    if matches!(platform, Platform::Linux | Platform::LinuxArm64) {
        let minor = newest_glibc_minor(&text);
        ensure!(minor <= NEWEST_GLIBC_MINOR, "it needs glibc 2.{minor}");
    }
    linkage.check(platform)?;

    let megabytes = bytes.len() as f64 / 1e6;
    let libraries = Vec::from_iter(linkage.libraries);
    Ok(format!(
        "{megabytes:.1} MB, {} exports, {} imports from {}",
        linkage.exports.len(),
        linkage.imports.len(),
        libraries.join(", ")
    ))
}

impl Linkage {
    fn check(&self, platform: Platform) -> Result<()> {
        // macOS puts an underscore before each symbol's name.
        let has_entry = self.exports.iter().any(|name| name.trim_start_matches('_') == ENTRY);
        ensure!(has_entry, "it does not export {ENTRY}");
        ensure!(self.exports.len() <= MAX_EXPORTS, "it exports {} symbols", self.exports.len());
        for library in &self.libraries {
            ensure!(is_system_library(platform, library), "it needs {library}");
        }
        if platform == Platform::Web {
            for name in &self.imports {
                ensure!(!is_for_exceptions(name), "it imports {name}, which Godot does not have");
            }
        }
        Ok(())
    }
}

/// Whether every installation of the platform has `library`.
fn is_system_library(platform: Platform, library: &str) -> bool {
    let prefixes: &[&str] = match platform {
        Platform::Linux | Platform::LinuxArm64 => {
            &["libc.so", "libm.so", "libdl.so", "libpthread.so", "ld-linux"]
        }
        Platform::Windows | Platform::WindowsArm64 => &[
            "api-ms-win-core-",
            "bcryptprimitives.dll",
            "kernel32.dll",
            "msvcrt.dll",
            "ntdll.dll",
            "userenv.dll",
            "ws2_32.dll",
        ],
        Platform::Macos => &["/usr/lib/libsystem."],
        Platform::Web => &["env", "got.", "wasi_snapshot_preview1"],
        Platform::Android => &["libc.so", "libm.so", "libdl.so", "liblog.so"],
    };
    prefixes.iter().any(|prefix| library.to_lowercase().starts_with(prefix))
}

fn is_for_exceptions(import: &str) -> bool {
    EXCEPTION_IMPORTS.iter().any(|prefix| import.starts_with(prefix))
}

/// The greatest x of the symbol versions `GLIBC_2.x` in a library's `text`, or 0 if it has none.
fn newest_glibc_minor(text: &str) -> u32 {
    let mut newest = 0;
    // The first piece is what comes before any version.
    for rest in text.split("GLIBC_2.").skip(1) {
        let digits: String = rest.chars().take_while(char::is_ascii_digit).collect();
        if let Ok(minor) = digits.parse() {
            newest = newest.max(minor);
        }
    }
    newest
}

/// Reads an ELF, PE or Mach-O file of one architecture.
fn read_native(bytes: &[u8]) -> Result<Linkage> {
    let file = object::File::parse(bytes)?;
    let mut linkage = Linkage::default();
    for import in file.imports()? {
        linkage.imports.insert(to_text(import.name()));
        // In an ELF file, only a symbol with a version names its library.
        if !import.library().is_empty() {
            linkage.libraries.insert(to_text(import.library()));
        }
    }
    for export in file.exports()? {
        linkage.exports.insert(to_text(export.name()));
    }
    Ok(linkage)
}

fn to_text(name: &[u8]) -> String {
    String::from_utf8_lossy(name).into_owned()
}

/// Reads a macOS library, which must have code for both Intel and Apple processors.
fn read_universal(bytes: &[u8]) -> Result<Linkage> {
    let file = MachOFatFile32::parse(bytes)?;
    let architectures: Vec<_> = file.arches().iter().map(FatArch::architecture).collect();
    for wanted in [Architecture::X86_64, Architecture::Aarch64] {
        ensure!(architectures.contains(&wanted), "it has no {wanted:?} code");
    }

    let mut both = Linkage::default();
    for part in file.arches() {
        let linkage = read_native(part.data(bytes)?)?;
        // Each part by itself, since the sum would hide an entry that only one of them exports.
        linkage.check(Platform::Macos)?;
        both.libraries.extend(linkage.libraries);
        both.imports.extend(linkage.imports);
        both.exports.extend(linkage.exports);
    }
    Ok(both)
}

fn read_wasm(bytes: &[u8]) -> Result<Linkage> {
    let mut linkage = Linkage::default();
    for section in Parser::new(0).parse_all(bytes) {
        match section? {
            Payload::ImportSection(imports) => {
                for import in imports {
                    let import = import?;
                    let is_tag = matches!(import.ty, TypeRef::Tag(_));
                    ensure!(!is_tag, "it imports the exception tag {}", import.name);
                    linkage.libraries.insert(import.module.into());
                    linkage.imports.insert(import.name.into());
                }
            }
            Payload::ExportSection(exports) => {
                for export in exports {
                    linkage.exports.insert(export?.name.into());
                }
            }
            _ => {}
        }
    }
    Ok(linkage)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(platform: Platform, library: &str, import: &str) -> Option<String> {
        let linkage = Linkage {
            libraries: [library.into()].into(),
            imports: [import.into()].into(),
            exports: [ENTRY.into()].into(),
        };
        linkage.check(platform).err().map(|error| error.to_string())
    }

    #[test]
    fn a_runtime_that_players_may_lack_is_refused() {
        assert_eq!(refusal(Platform::Windows, "KERNEL32.dll", "Sleep"), None);
        for runtime in ["VCRUNTIME140.dll", "libgcc_s_seh-1.dll"] {
            assert!(refusal(Platform::Windows, runtime, "memcpy").unwrap().contains(runtime));
        }
    }

    #[test]
    fn a_web_library_that_uses_exceptions_is_refused() {
        assert_eq!(refusal(Platform::Web, "env", "malloc"), None);
        assert!(refusal(Platform::Web, "env", "invoke_vii").is_some());
        let imports_a_tag = b"\0asm\x01\0\0\0\x02\x0a\x01\x03env\x01t\x04\0\0";
        let error = check(Platform::Web, imports_a_tag, &[]).unwrap_err();
        assert_eq!(error.to_string(), "it imports the exception tag t");
    }

    #[test]
    fn a_build_path_is_refused() {
        let error = check(Platform::Web, b"\xff/build/src/lib.rs", &["/build".into()]).unwrap_err();
        assert_eq!(error.to_string(), "it names /build");
    }

    #[test]
    fn glibc_versions_are_compared_as_numbers() {
        assert_eq!(newest_glibc_minor("GLIBC_2.2.5\0GLIBC_2.34\0GLIBC_2.4\0"), 34);
    }
}

//! The toolchains that build for other platforms. Each is set up in the cache when first needed.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::{cache, files, process};

/// The oldest Rust that the workspace supports, with the source of its standard library.
pub fn rust() -> Result<PathBuf> {
    let packages = [
        "rust",
        "rust-src",
        "rust-std-x86_64-unknown-linux-gnu",
        "rust-std-aarch64-unknown-linux-gnu",
        "rust-std-x86_64-apple-darwin",
        "rust-std-aarch64-apple-darwin",
    ]
    .map(|package| format!("{package}=1.94.0"));
    // Their dependencies are C toolchains for each target, which are not used.
    let mut arguments = vec!["--no-deps"];
    arguments.extend(packages.iter().map(String::as_str));
    cache::conda("rust", &arguments)
}

/// The folder of Emscripten's programs, which also has SCons and LLVM's linkers.
pub fn emscripten() -> Result<PathBuf> {
    Ok(cache::conda("emscripten", &["emscripten=4.0.9", "scons"])?.join("bin"))
}

/// The Binaryen that Emscripten asks for. Its own package comes with an older one.
pub fn binaryen() -> Result<PathBuf> {
    cache::conda("binaryen", &["binaryen=121"])
}

/// An environment with Zig, which links against an old glibc and has macOS's list of symbols.
pub fn zig() -> Result<PathBuf> {
    cache::pip("zig", &["cargo-zigbuild==0.24.1", "ziglang==0.15.2"])
}

/// MinGW's compiler, which is `gcc` or `g++`.
pub fn mingw(compiler: &str) -> Result<PathBuf> {
    process::find(
        &format!("x86_64-w64-mingw32-{compiler}"),
        "on Debian: apt install g++-mingw-w64-x86-64-posix",
    )
}

/// The NDK's compiler, for the oldest Android that Godot 4.3 runs on.
pub fn android_compiler() -> Result<PathBuf> {
    let ndk = std::env::var_os("ANDROID_NDK_HOME")
        .context("install the Android NDK, and set ANDROID_NDK_HOME to its folder")?;
    Ok(Path::new(&ndk)
        .join("toolchains/llvm/prebuilt/linux-x86_64/bin/aarch64-linux-android21-clang"))
}

/// As much of a macOS SDK as the library needs: the names of the system's functions.
pub fn macos_sdk() -> Result<PathBuf> {
    let zig = zig()?;
    cache::folder("macos-sdk", "libSystem", |sdk| {
        let mut zig_files = files::list(&zig, &[])?.into_iter();
        let symbols = zig_files.find(|file| file.ends_with("darwin/libSystem.tbd"));
        let symbols = zig.join(symbols.context("Zig has no libSystem.tbd")?);
        // Rust links against all four, so each needs a file. The library calls nothing in iconv.
        for library in ["System", "c", "m", "iconv"] {
            files::copy(&symbols, &sdk.join(format!("usr/lib/lib{library}.tbd")))?;
        }
        Ok(())
    })
}

/// Compiles the two objects that begin and end a MinGW library. `-Zbuild-std` leaves them out.
pub fn add_windows_startup_objects(rust: &Path, target: &str) -> Result<()> {
    let rustlib = rust.join("lib/rustlib");
    let folder = rustlib.join(target).join("lib");
    std::fs::create_dir_all(&folder)?;
    for name in ["rsbegin", "rsend"] {
        let object = folder.join(name).with_extension("o");
        if !object.exists() {
            let mut rustc = Command::new(rust.join("bin/rustc"));
            rustc.env("RUSTC_BOOTSTRAP", "1").args(["--emit=obj", "--target", target]);
            let source = rustlib.join(format!("src/rust/library/rtstartup/{name}.rs"));
            process::output(rustc.arg("-o").arg(object).arg(source))?;
        }
    }
    Ok(())
}

/// `PATH`, with more folders before and after it.
pub fn search_path(before: &[PathBuf], after: &[PathBuf]) -> Result<OsString> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut folders = before.to_vec();
    folders.extend(std::env::split_paths(&path));
    folders.extend_from_slice(after);
    Ok(std::env::join_paths(folders)?)
}

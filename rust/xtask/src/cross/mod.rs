//! Building the release library of any platform, on x86-64 Linux.

mod inspect;
pub mod tools;

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::addon::{self, Library};
use crate::platform::Platform;
use crate::{files, process};

/// Builds a library, and checks what it imports and exports.
pub fn build(platform: Platform) -> Result<Library> {
    ensure!(Platform::host()? == Platform::Linux, "other platforms are built on x86-64 Linux");
    let file = match platform {
        Platform::Linux => linux("x86_64-unknown-linux-gnu")?,
        Platform::LinuxArm64 => linux("aarch64-unknown-linux-gnu")?,
        Platform::Windows => windows()?,
        Platform::WindowsArm64 => bail!("Windows on Arm is built only on such a machine"),
        Platform::Macos => macos()?,
        Platform::Web => web()?,
        Platform::Android => android()?,
    };

    let summary = inspect::check(platform, &std::fs::read(&file)?, &build_folders()?)
        .with_context(|| format!("{} cannot be shipped", file.display()))?;
    println!("{}: {summary}", platform.library_path());
    Ok(Library { platform, file })
}

/// Builds with Zig's linker, which can link against an older glibc than this machine has.
fn linux(target: &'static str) -> Result<PathBuf> {
    let zig = tools::zig()?.join("bin");
    let mut build = Build::with_program(zig.join("cargo-zigbuild"), "zigbuild", target)?;
    build.cargo.env("PATH", tools::search_path(&[zig], &[])?);
    build.target_suffix = ".2.17";
    build.run("libcheckpoints.so")
}

fn windows() -> Result<PathBuf> {
    let mut build = Build::new("x86_64-pc-windows-gnu")?;
    build.flags.push(format!("-Clinker={}", tools::mingw("gcc")?.display()));
    tools::add_windows_startup_objects(&tools::rust()?, build.target)?;
    build.cargo.arg("-Zbuild-std=std,panic_unwind");
    build.run("checkpoints.dll")
}

/// Builds for Intel and Apple processors, and joins both into one library.
fn macos() -> Result<PathBuf> {
    // Emscripten's folder has LLVM's linker for macOS, and its `lipo`.
    let llvm = tools::emscripten()?;
    let sdk = tools::macos_sdk()?;
    let universal = files::target("cross/libcheckpoints.dylib");
    let mut lipo = Command::new(llvm.join("llvm-lipo"));
    for target in ["x86_64-apple-darwin", "aarch64-apple-darwin"] {
        let mut build = Build::new(target)?;
        build.cargo.env("SDKROOT", &sdk);
        build.flags.push(format!("-Clinker={}", llvm.join("ld64.lld").display()));
        build.add_flags(&["-Clinker-flavor=ld64.lld", "-Clink-arg=-adhoc_codesign"]);
        // The default name is the path of the file that is written.
        build.add_flags(&["-Clink-args=-install_name @rpath/libcheckpoints.dylib"]);
        // The linker strips it, so that nothing changes the file after it is signed.
        build.add_flags(&["-Cstrip=none", "-Clink-args=-x -S"]);
        lipo.arg(build.run("libcheckpoints.dylib")?);
    }
    process::run(lipo.args(["-create", "-output"]).arg(&universal))?;
    Ok(universal)
}

fn web() -> Result<PathBuf> {
    let mut build = Build::new("wasm32-unknown-emscripten")?;
    // Last, because that folder also has a linker that must not link build scripts.
    build.cargo.env("PATH", tools::search_path(&[], &[tools::emscripten()?])?);
    build.cargo.env("EM_BINARYEN_ROOT", tools::binaryen()?);
    build.flags.push(format!("-Clinker={}", tools::emscripten()?.join("emcc").display()));
    // Godot's templates have no exception runtime, so nothing may unwind, not even `std`.
    build.cargo.arg("-Zbuild-std=std,panic_abort");
    build.add_flags(&["-Cpanic=abort", "-Clink-arg=-sSIDE_MODULE=2"]);
    build.add_flags(&["-Zdefault-visibility=hidden", "-Zlink-native-libraries=no"]);
    build.run("checkpoints.wasm")
}

fn android() -> Result<PathBuf> {
    let mut build = Build::new("aarch64-linux-android")?;
    build.flags.push(format!("-Clinker={}", tools::android_compiler()?.display()));
    // Google Play asks for libraries that load on devices with 16 KB pages.
    build.add_flags(&["-Clink-arg=-Wl,-z,max-page-size=16384"]);
    build.cargo.arg("-Zbuild-std=std,panic_unwind");
    build.run("libcheckpoints.so")
}

/// One run of Cargo for one target.
struct Build {
    cargo: Command,
    target: &'static str,
    /// The glibc version, as `cargo zigbuild` takes it.
    target_suffix: &'static str,
    /// The compiler's flags.
    flags: Vec<String>,
}

impl Build {
    fn new(target: &'static str) -> Result<Self> {
        Self::with_program(tools::rust()?.join("bin/cargo"), "build", target)
    }

    /// A build that runs `program` with `subcommand` in place of `cargo build`.
    fn with_program(program: PathBuf, subcommand: &str, target: &'static str) -> Result<Self> {
        let rust = tools::rust()?.join("bin");
        let mut cargo = process::in_checkout(program);
        cargo.env("CARGO", rust.join("cargo")).env("RUSTC", rust.join("rustc"));
        // Unlocks `-Z` options. They cannot change under us, since the compiler's version is fixed.
        cargo.env("RUSTC_BOOTSTRAP", "1");
        cargo.args([subcommand, "--release", "--locked", "--package=checkpoints"]);
        cargo.arg("--target-dir").arg(files::target("cross"));

        // Only the engine methods that are called get compiled, which is a small part of them.
        cargo.arg("-Zprofile-hint-mostly-unused");
        cargo.args(["--config", "profile.release.package.godot-core.hint-mostly-unused=true"]);
        // They are inlined without link-time optimisation, which would triple the time of a build.
        cargo
            .env("CARGO_PROFILE_RELEASE_LTO", "off")
            .env("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "1");
        // At full optimisation, the libraries of all platforms do not fit the zip's size limit.
        // The core is small, and keeps it.
        for package in ["checkpoints", "godot-ffi"] {
            cargo.arg("--config").arg(format!("profile.release.package.{package}.opt-level='s'"));
        }
        // A package with a setting of its own does not inherit this one.
        cargo.args(["--config", "profile.release.package.checkpoints.strip=true"]);

        // Panic messages name source files, and would ship this machine's paths with them.
        let mut flags = Vec::new();
        for folder in build_folders()? {
            flags.push(format!("--remap-path-prefix={}=.", folder.display()));
        }
        Ok(Self { cargo, target, target_suffix: "", flags })
    }

    fn add_flags(&mut self, flags: &[&str]) {
        self.flags.extend(flags.iter().map(ToString::to_string));
    }

    /// Builds, and returns the path of the output named `file`.
    fn run(mut self, file: &str) -> Result<PathBuf> {
        // Unlike `RUSTFLAGS`, this is not split at spaces, which some flags and paths hold.
        self.cargo.env("CARGO_ENCODED_RUSTFLAGS", self.flags.join("\x1f"));
        process::run(self.cargo.arg(format!("--target={}{}", self.target, self.target_suffix)))?;
        Ok(files::target("cross").join(self.target).join("release").join(file))
    }
}

/// The folders that source code is compiled from. A shipped library must not name them.
fn build_folders() -> Result<Vec<PathBuf>> {
    let cargo_home = match std::env::var_os("CARGO_HOME") {
        Some(folder) => PathBuf::from(folder),
        None => dirs::home_dir().context("there is no home folder")?.join(".cargo"),
    };
    Ok(vec![
        files::checkout("rust"),
        files::target("cross"),
        cargo_home.join("registry"),
        tools::rust()?,
    ])
}

/// Builds the release libraries of `platforms` into the demo's addon folder.
pub fn stage(platforms: &[Platform]) -> Result<()> {
    for &platform in platforms {
        build(platform)?.copy_to(&addon::source())?;
    }
    Ok(())
}

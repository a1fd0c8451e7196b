//! The platforms that the addon has a library for.

use std::env::consts::{ARCH, OS};

use anyhow::{Result, bail};

/// A platform, which has one library in the addon.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Platform {
    Linux,
    LinuxArm64,
    Windows,
    /// It is built only on Windows on Arm, so no option can ask for it.
    #[value(skip)]
    WindowsArm64,
    Macos,
    Web,
    Android,
}

impl Platform {
    /// Every platform.
    pub const ALL: [Self; 7] = [
        Self::Linux,
        Self::LinuxArm64,
        Self::Windows,
        Self::WindowsArm64,
        Self::Macos,
        Self::Web,
        Self::Android,
    ];

    /// What `--all-platforms` builds. Android is apart, because it needs Google's NDK.
    pub const PACKAGED: [Self; 5] =
        [Self::Web, Self::Windows, Self::Linux, Self::LinuxArm64, Self::Macos];

    /// The platform that xtask runs on.
    pub fn host() -> Result<Self> {
        Ok(match (OS, ARCH) {
            ("linux", "x86_64") => Self::Linux,
            ("linux", "aarch64") => Self::LinuxArm64,
            ("windows", "x86_64") => Self::Windows,
            ("windows", "aarch64") => Self::WindowsArm64,
            ("macos", _) => Self::Macos,
            _ => bail!("the addon has no library for {OS} on {ARCH}"),
        })
    }

    /// Where `checkpoints.gdextension` looks for the library.
    pub fn library_path(self) -> &'static str {
        match self {
            Self::Linux => "bin/linux-x86_64/libcheckpoints.so",
            Self::LinuxArm64 => "bin/linux-aarch64/libcheckpoints.so",
            Self::Windows => "bin/windows-x86_64/checkpoints.dll",
            Self::WindowsArm64 => "bin/windows-aarch64/checkpoints.dll",
            Self::Macos => "bin/macos/libcheckpoints.dylib",
            Self::Web => "bin/web/checkpoints.wasm",
            Self::Android => "bin/android-aarch64/libcheckpoints.so",
        }
    }

    /// The platform's name in an export preset.
    pub fn preset_name(self) -> &'static str {
        match self {
            Self::Linux | Self::LinuxArm64 => "Linux",
            Self::Windows | Self::WindowsArm64 => "Windows Desktop",
            Self::Macos => "macOS",
            Self::Web => "Web",
            Self::Android => "Android",
        }
    }

    /// Godot's name for the architecture.
    pub fn architecture(self) -> &'static str {
        match self {
            Self::Linux | Self::Windows => "x86_64",
            Self::LinuxArm64 | Self::WindowsArm64 | Self::Android => "arm64",
            Self::Macos => "universal",
            Self::Web => "wasm32",
        }
    }
}

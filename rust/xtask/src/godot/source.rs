//! Godot's source from Debian, made fit to build export templates from.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::apt::{Apt, SUITE};
use crate::{cache, files, process};

/// A library that Debian takes out of Godot's source.
struct Library {
    /// Its folder in Godot's `thirdparty/`.
    name: &'static str,
    /// The source package that has its files.
    package: &'static str,
    /// The folder of those files in that package.
    folder_in_package: &'static str,
}

const LIBRARIES: [Library; 7] = [
    Library { name: "brotli", package: "brotli", folder_in_package: "c" },
    Library { name: "freetype", package: "freetype", folder_in_package: "" },
    Library { name: "libpng", package: "libpng1.6", folder_in_package: "" },
    Library { name: "libwebp", package: "libwebp", folder_in_package: "" },
    Library { name: "mbedtls", package: "mbedtls", folder_in_package: "" },
    Library { name: "zlib", package: "zlib", folder_in_package: "" },
    Library { name: "zstd", package: "libzstd", folder_in_package: "lib" },
];

/// The hashes and ciphers that Godot's core uses.
const MBEDTLS_CONFIG: &str = "\
#include <limits.h>
#define MBEDTLS_CIPHER_MODE_CBC
#define MBEDTLS_CIPHER_MODE_CFB
#define MBEDTLS_AES_C
#define MBEDTLS_BASE64_C
#define MBEDTLS_CTR_DRBG_C
#define MBEDTLS_ENTROPY_C
#define MBEDTLS_MD_C
#define MBEDTLS_MD5_C
#define MBEDTLS_SHA1_C
#define MBEDTLS_SHA256_C
#define MBEDTLS_NO_PLATFORM_ENTROPY
#ifdef __MINGW32__
#define MBEDTLS_PLATFORM_C
#endif
";

/// Returns the source's folder, which is downloaded first if it is not there.
pub fn folder() -> Result<PathBuf> {
    cache::folder("godot-source", SUITE, |source| {
        let apt = Apt::new(source)?;
        unpack(&apt.download_source("godot")?, source)?;
        for Library { name, package, folder_in_package } in LIBRARIES {
            let unpacked = tempfile::tempdir_in(source)?;
            unpack(&apt.download_source(package)?, unpacked.path())?;
            let folder = source.join("thirdparty").join(name);
            files::copy_tree(&unpacked.path().join(folder_in_package), &folder, &[])?;
        }
        configure_libraries(&source.join("thirdparty"))?;
        patch(source)
    })
}

/// Unpacks what is in the top folder of `tarball` into `folder`.
fn unpack(tarball: &Path, folder: &Path) -> Result<()> {
    let mut tar = Command::new("tar");
    process::run(tar.current_dir(folder).args(["--strip-components=1", "-xf"]).arg(tarball))
}

/// Writes the files that Godot adds to the libraries.
fn configure_libraries(thirdparty: &Path) -> Result<()> {
    for (from, to) in [
        ("libpng/scripts/pnglibconf.h.prebuilt", "libpng/pnglibconf.h"),
        ("mbedtls/library/platform_util.c", "mbedtls/library/godot_core_mbedtls_platform.c"),
    ] {
        files::copy(&thirdparty.join(from), &thirdparty.join(to))?;
    }
    files::write(&thirdparty.join("mbedtls/include/godot_core_mbedtls_config.h"), MBEDTLS_CONFIG)?;
    files::write(&thirdparty.join("certs/ca-bundle.crt"), "")
}

/// Makes the few changes to Godot's source that these templates need.
fn patch(source: &Path) -> Result<()> {
    // A desktop library looks up every engine method as it loads, and these templates have no 3D.
    files::replace(
        &source.join("core/extension/gdextension_interface.cpp"),
        "\tERR_FAIL_NULL_V(mb, nullptr);",
        "\tstatic char never_called;\n\tif (!mb) {\n\t\treturn &never_called;\n\t}",
    )?;

    // Godot 4.6 frees this with `memdelete`, which aborts a debug template as it quits.
    let web_main = source.join("platform/web/web_main.cpp");
    files::write(&web_main, files::read(&web_main)?.replace("new OS_Web()", "memnew(OS_Web)"))?;

    // LLD links in seconds where MinGW's linker takes many minutes, but not from thin archives.
    files::replace(
        &source.join("platform/windows/detect.py"),
        "if get_is_ar_thin_supported(env):",
        "if False:",
    )
}

//! What the library does differently in older engines, and the tests that run that code.

/// The environment variable that makes the debug library act as in an older engine. A release
/// library ignores it.
pub const ACT_AS: &str = "CHECKPOINTS_ACT_AS_GODOT";

/// The code that stands in for something that older engines lack.
pub struct OlderPath {
    /// The engine's names that the library uses only where they exist.
    pub names: &'static [&'static str],
    /// A version that takes the older path.
    pub version: &'static str,
    /// The tests that run it, each as `suite/part of a test's name`.
    pub tests: &'static [&'static str],
}

pub const OLDER_PATHS: [OlderPath; 7] = [
    OlderPath { names: &["has_connections"], version: "4.3", tests: &["rebuilding/connections"] },
    OlderPath {
        names: &["get_unbound_arguments_count"],
        version: "4.3",
        tests: &["rebuilt_connections/bound_arguments"],
    },
    OlderPath {
        names: &["get_typed_key_builtin", "get_typed_value_builtin"],
        version: "4.3",
        tests: &["rebuilding/untyped_dictionary", "objects/typed_arrays"],
    },
    OlderPath {
        names: &["Logger", "ScriptBacktrace", "ERROR_TYPE_SCRIPT", "add_logger", "remove_logger"],
        version: "4.4",
        tests: &["migrations/runs_once"],
    },
    OlderPath { names: &[], version: "4.5", tests: &["rebuilt_connections/appends_its_source"] },
    OlderPath {
        names: &["is_animation_active"],
        version: "4.5",
        tests: &["built_in_state/animation"],
    },
    OlderPath { names: &["is_class"], version: "4.6", tests: &["built_in_state/sprite"] },
];

//! Showing an option only while it applies.

use godot::register::info::{PropertyInfo, PropertyUsageFlags};

/// Hides `property` if it is among `options` and does not apply, and makes the inspector ask again
/// when one of the `switches` is edited. A hidden option is still saved.
pub fn fit(property: &mut PropertyInfo, switches: &[&str], options: &[(&str, bool)]) {
    let name = &property.property_name;
    if options.iter().any(|&(option, applies)| *name == option && !applies) {
        property.usage = PropertyUsageFlags::STORAGE;
    } else if switches.iter().any(|&switch| *name == switch) {
        property.usage |= PropertyUsageFlags::UPDATE_ALL_IF_MODIFIED;
    }
}

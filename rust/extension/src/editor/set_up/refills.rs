//! The player's variables that a rest refills, in a game whose deaths do not roll back.
//!
//! Such a death keeps the player's variables, and so would keep its health at zero. Which those are
//! cannot be seen before the game runs. So they are suggested by name, in a field that the designer may edit.

use godot::classes::Script;
use godot::prelude::*;

use super::autoloads::data_variables;

/// A variable is suggested if one of the words of its name is among these.
const WORDS: [&str; 10] =
    ["health", "hp", "hearts", "hitpoints", "life", "dead", "dying", "alive", "mana", "state"];
/// Unless one of these is there too: an upgrade must not be lost at a rest.
const WORDS_OF_LIMITS: [&str; 4] = ["max", "maximum", "bar", "label"];

/// The names of the variables to suggest for `player`.
pub fn suggestion(player: &Gd<Node2D>) -> Vec<String> {
    let Ok(script) = player.get("script").try_to::<Gd<Script>>() else { return Vec::new() };
    let mut names = Vec::new();
    for name in data_variables(&script) {
        let snake_case = GString::from(&name).to_snake_case().to_string();
        let words: Vec<&str> = snake_case.split('_').collect();
        let is_used_up = words.iter().any(|word| WORDS.contains(word));
        let is_limit = words.iter().any(|word| WORDS_OF_LIMITS.contains(word));
        if is_used_up && !is_limit {
            names.push(name);
        }
    }
    names
}

/// The names in `text`, as the designer has typed them.
pub fn parse(text: &str) -> Vec<String> {
    let mut names = Vec::new();
    for name in text.split([',', ' ']) {
        if !name.is_empty() {
            names.push(name.to_owned());
        }
    }
    names
}

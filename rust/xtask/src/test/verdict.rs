//! Judging a Godot process by its log. Godot goes on after a script error or a panic, and ends with
//! success, so its exit code says little.
//!
//! The process prints `TEST name` and `END` around each test, `FAIL why` for a failed assertion,
//! `EXPECT text` for each warning or error that the test means to cause, `ALLOW text` for any
//! number of them, `SKIP why` if it does not apply on this platform, and `FINISHED` last.

use crate::process::Finished;

/// How one test went. It passed if it has no faults.
#[derive(Debug)]
pub struct Verdict {
    pub name: String,
    pub faults: Vec<String>,
    /// Why it was not run, if it was not.
    pub skipped: Option<String>,
}

/// What the log has said during one test, or outside all of them.
#[derive(Default)]
struct Notes<'a> {
    name: &'a str,
    faults: Vec<String>,
    skipped: Option<String>,
    expected: Vec<&'a str>,
    allowed: Vec<&'a str>,
    /// The engine's warnings and errors.
    messages: Vec<&'a str>,
}

/// A verdict for each test, and one for the process `name` if anything went wrong outside them.
pub fn judge(name: &str, finished: &Finished) -> Vec<Verdict> {
    let mut verdicts = Vec::new();
    let mut outside = Notes::new(name);
    let mut test: Option<Notes> = None;
    let mut has_closing_line = false;
    for line in finished.log.lines().map(str::trim_end) {
        if let Some(name) = line.strip_prefix("TEST ") {
            if let Some(previous) = test.replace(Notes::new(name)) {
                verdicts.push(previous.unfinished());
            }
        } else if line == "END" {
            verdicts.extend(test.take().map(Notes::verdict));
        } else if line == "FINISHED" {
            has_closing_line = true;
        } else {
            test.as_mut().unwrap_or(&mut outside).read(line);
        }
    }
    verdicts.extend(test.map(Notes::unfinished));

    let fault = match finished.status {
        None => Some("it hung, and was stopped".into()),
        Some(status) if !status.success() => Some(format!("it ended with {status}")),
        Some(_) if !has_closing_line => Some("it ended without its closing line".into()),
        Some(_) if verdicts.is_empty() => Some("it ran no test".into()),
        Some(_) => None,
    };
    outside.faults.extend(fault);

    // The process is no test of its own, so it is not counted when all is well.
    let of_process = outside.verdict();
    if !of_process.faults.is_empty() {
        verdicts.push(of_process);
    }
    verdicts
}

/// Whether a line of the log is one of the engine's warnings or errors.
pub fn is_message(line: &str) -> bool {
    line.contains("ERROR:") || line.contains("WARNING:")
}

impl<'a> Notes<'a> {
    fn new(name: &'a str) -> Self {
        Self { name, ..Self::default() }
    }

    fn read(&mut self, line: &'a str) {
        if let Some(text) = line.strip_prefix("EXPECT ") {
            self.expected.push(text);
        } else if let Some(text) = line.strip_prefix("ALLOW ") {
            self.allowed.push(text);
        } else if let Some(why) = line.strip_prefix("FAIL ") {
            self.faults.push(why.into());
        } else if let Some(why) = line.strip_prefix("SKIP ") {
            self.skipped = Some(why.into());
        } else if line.contains("[panic") || line.contains("leaked") {
            // These are not kept as messages, so that no test can expect or allow them.
            self.faults.push(line.into());
        } else if is_message(line) {
            self.messages.push(line);
        }
    }

    /// The verdict of a test that never printed its `END`.
    fn unfinished(mut self) -> Verdict {
        self.faults.push("it did not finish".into());
        self.verdict()
    }

    fn verdict(mut self) -> Verdict {
        // Each `EXPECT` accounts for one message, so the same message a second time is a fault.
        for text in self.expected {
            match self.messages.iter().position(|message| message.contains(text)) {
                Some(index) => {
                    self.messages.remove(index);
                }
                None => self.faults.push(format!("no message says: {text}")),
            }
        }
        for message in self.messages {
            if !self.allowed.iter().any(|text| message.contains(text)) {
                self.faults.push(message.into());
            }
        }
        Verdict { name: self.name.into(), faults: self.faults, skipped: self.skipped }
    }
}

#[cfg(test)]
mod tests {
    use std::process::ExitStatus;

    use super::*;

    fn faults(body: &str) -> Vec<String> {
        let log = format!("TEST t\n{body}\nEND\nFINISHED\n");
        let verdicts = judge("run", &Finished { log, status: Some(ExitStatus::default()) });
        verdicts.into_iter().flat_map(|verdict| verdict.faults).collect()
    }

    #[test]
    fn a_panic_fails_a_test_even_if_it_is_expected() {
        let panic = "ERROR: [panic rust/extension/src/lib.rs:1]";
        assert!(faults(&format!("EXPECT panic\n{panic}")).contains(&panic.into()));
    }

    #[test]
    fn a_skip_does_not_hide_a_failure() {
        assert_eq!(faults("FAIL wrong\nSKIP no threads"), ["wrong"]);
    }

    #[test]
    fn an_expected_message_must_come_exactly_once() {
        assert!(faults("EXPECT no player\nWARNING: no player").is_empty());
        assert_eq!(faults("EXPECT no player"), ["no message says: no player"]);
        assert_eq!(faults("EXPECT a\nWARNING: a\nWARNING: a"), ["WARNING: a"]);
    }
}

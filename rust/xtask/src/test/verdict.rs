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

#[derive(Default)]
struct Notes<'a> {
    faults: Vec<String>,
    skipped: Option<String>,
    expected: Vec<&'a str>,
    allowed: Vec<&'a str>,
    messages: Vec<&'a str>,
}

/// A verdict for each test, and one for the process `name` if anything went wrong outside them.
pub fn judge(name: &str, finished: &Finished) -> Vec<Verdict> {
    let mut verdicts = Vec::new();
    let (mut outside, mut test) = (Notes::default(), None::<(&str, Notes)>);
    let mut closed = false;
    for line in finished.log.lines().map(str::trim_end) {
        if let Some(name) = line.strip_prefix("TEST ") {
            verdicts.extend(test.replace((name, Notes::default())).map(unfinished));
        } else if line == "END" {
            verdicts.extend(test.take().map(|(name, notes)| notes.verdict(name)));
        } else if line == "FINISHED" {
            closed = true;
        } else {
            test.as_mut().map_or(&mut outside, |(_, notes)| notes).read(line);
        }
    }
    verdicts.extend(test.map(unfinished));
    match finished.status {
        None => outside.faults.push("it hung, and was stopped".into()),
        Some(status) if !status.success() => outside.faults.push(format!("it ended with {status}")),
        Some(_) if !closed => outside.faults.push("it ended without its closing line".into()),
        Some(_) if verdicts.is_empty() => outside.faults.push("it ran no test".into()),
        Some(_) => {}
    }
    verdicts.extend(Some(outside.verdict(name)).filter(|verdict| !verdict.faults.is_empty()));
    verdicts
}

fn unfinished((name, mut notes): (&str, Notes)) -> Verdict {
    notes.faults.push("it did not finish".into());
    notes.verdict(name)
}

impl<'a> Notes<'a> {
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
            self.faults.push(line.into());
        } else if line.contains("ERROR:") || line.contains("WARNING:") {
            self.messages.push(line);
        }
    }

    fn verdict(mut self, name: &str) -> Verdict {
        for text in self.expected {
            match self.messages.iter().position(|message| message.contains(text)) {
                Some(index) => drop(self.messages.remove(index)),
                None => self.faults.push(format!("no message says: {text}")),
            }
        }
        self.messages.retain(|message| !self.allowed.iter().any(|text| message.contains(text)));
        self.faults.extend(self.messages.into_iter().map(String::from));
        Verdict { name: name.into(), faults: self.faults, skipped: self.skipped }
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

//! Turns a pasted terminal or interpreter session back into the code that was typed.

pub(crate) struct Prompts {
    pub first: &'static str,
    pub continuation: &'static str,
}

impl Prompts {
    pub fn appear_in(&self, block: &str) -> bool {
        block.lines().any(|line| line.trim_start().starts_with(self.first))
    }

    /// What was typed, up to the statement that printed `symptom`. Whatever follows that statement
    /// might fail even once the bug is gone.
    pub fn typed(&self, block: &str, symptom: &str) -> String {
        let mut code = String::new();
        let mut typing = false;
        for line in block.lines() {
            let prompted = line.trim_start();
            let continued = prompted.strip_prefix(self.continuation).filter(|_| typing);
            let continued = continued.map(|rest| rest.strip_prefix(' ').unwrap_or(rest));
            let escaped = code.ends_with("\\\n").then_some(line);
            let typed = prompted.strip_prefix(self.first).or(continued).or(escaped);
            typing = typed.is_some();
            match typed {
                Some(typed) => code.extend([typed, "\n"]),
                None if line.contains(symptom) => break,
                None => {}
            }
        }
        code
    }
}

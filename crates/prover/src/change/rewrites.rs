//! Tells a test that a change rewrites under another name from one that it takes away.

use reprobot_ecosystems::results::TestId;

use super::names::title;

/// Each place where a patch puts lines in the place of others: the old lines, and the new.
pub struct Rewrites(Vec<(String, String)>);

impl Rewrites {
    pub fn in_patch(patch: &str) -> Self {
        let lines: Vec<_> = patch.lines().collect();
        let places = lines.split(|line| !line.starts_with(['-', '+']));
        let side = |place: &[&str], mark| -> String {
            place
                .iter()
                .filter_map(|line| line.strip_prefix(mark))
                .flat_map(|it| [it, "\n"])
                .collect()
        };
        let sides = places.map(|place| (side(place, '-'), side(place, '+')));
        Self(sides.filter(|(old, new)| !old.is_empty() && !new.is_empty()).collect())
    }

    /// Whether one of `added` is declared just where `old` was, or is another case of the same test.
    pub fn replace(&self, old: &TestId, added: &[&TestId]) -> bool {
        if !self.0.is_empty() && added.iter().any(|new| new.is_another_case_of(old)) {
            return true;
        }
        let declares = |lines: &str, test: &TestId| {
            let name = title(test).rsplit("::").next().unwrap_or_default();
            !name.is_empty() && lines.contains(name)
        };
        let mut places = self.0.iter().filter(|(before, _)| declares(before, old));
        places.any(|(_, after)| added.iter().any(|new| declares(after, new)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_test_in_the_same_place_replaces_another() {
        let [old, new] = ["test_nulls[1]", "m::test_order"]
            .map(|name| TestId { suite: String::new(), name: name.into() });
        let replaces = |patch| Rewrites::in_patch(patch).replace(&old, &[&new]);
        assert!(replaces(" \n-def test_nulls():\n+def test_order():\n"));
        let case = TestId { name: "test_nulls[2]".into(), ..old.clone() };
        assert!(Rewrites::in_patch("-1,\n+2,\n").replace(&old, &[&case]));
        assert!(!Rewrites::in_patch("-1,\n 3,\n+2,\n").replace(&old, &[&case]));
        assert!(!replaces("-def test_nulls():\n+def nulls():\n     pass\n+def test_order():\n"));
    }
}

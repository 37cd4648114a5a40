//! C and C++, with CMake, Meson, Autotools or make.

mod plan;
mod results;
mod snippet;

use crate::detect::{Plan, Tree, main_language};
use crate::ecosystem::{Ecosystem, Files};
use crate::layout::LIKE_C;
use crate::results::{Listed, Tally};
use crate::snippet::{Code, Pasted, Script};

pub struct C;

impl Ecosystem for C {
    fn name(&self) -> &'static str {
        "C"
    }

    fn files(&self) -> Files {
        Files {
            roots: &[
                "CMakeLists.txt",
                "meson.build",
                "configure.ac",
                "configure",
                "Makefile",
                "makefile",
                "GNUmakefile",
            ],
            extensions: "c h cc cpp cxx hh hpp hxx",
            comments: LIKE_C,
            tests: "{test,tests,test_*,test-*,*_unittest,*_tests}.{c,cc,cpp}",
            runner_settings: "CMakeLists.txt *.cmake CMakePresets.json meson.build meson_options.txt \
                              meson.options configure configure.ac Makefile.am",
            litter: "*.o a.out *.gcda *.gcno",
            ..Files::default()
        }
    }

    fn applies(&self, tree: &Tree) -> bool {
        // Projects in every language have a makefile.
        tree.has_any(self.files().roots)
            && main_language(tree).is_some_and(|it| it.name() == self.name())
    }

    fn plan(&self, plan: &mut Plan, tree: &Tree) {
        plan::plan(plan, tree);
    }

    fn printed_tests(&self, output: &str) -> Listed {
        results::tests(output)
    }

    fn tally(&self, output: &str) -> Option<Tally> {
        results::tally(output)
    }

    fn pasted(&self) -> Pasted {
        snippet::PASTED
    }

    fn scripts(&self, code: &Code) -> Vec<Script> {
        snippet::scripts(code)
    }
}

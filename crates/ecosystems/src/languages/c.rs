//! C and C++, with CMake, Meson, Autotools or make.

mod results;

use crate::ecosystem::{Ecosystem, Files};
use crate::layout::LIKE_C;
use crate::results::{Listed, Tally};
use crate::snippet::Pasted;

pub struct C;

impl Ecosystem for C {
    fn name(&self) -> &'static str {
        "C"
    }

    fn files(&self) -> Files {
        Files {
            extensions: "c h cc cpp cxx hh hpp hxx",
            comments: LIKE_C,
            tests: "{test,tests,test_*,test-*,*_unittest,*_tests}.{c,cc,cpp}",
            runner_settings: "CMakeLists.txt *.cmake CMakePresets.json meson.build meson_options.txt \
                              meson.options configure configure.ac Makefile.am",
            litter: "*.o a.out *.gcda *.gcno",
            ..Files::default()
        }
    }

    fn printed_tests(&self, output: &str) -> Listed {
        results::tests(output)
    }

    fn tally(&self, output: &str) -> Option<Tally> {
        results::tally(output)
    }

    fn pasted(&self) -> Pasted {
        Pasted::default()
    }
}

//! C and C++, with CMake, Meson, Autotools or make.

mod plan;
mod results;
mod snippet;

use crate::ecosystem::{Ecosystem, Files};
use crate::layout::LIKE_C;

pub static C: Ecosystem = Ecosystem {
    name: "C",
    files: Files {
        roots: &[
            "CMakeLists.txt",
            "meson.build",
            "configure.ac",
            "configure",
            "Makefile",
            "makefile",
            "GNUmakefile",
            "test/CMakeLists.txt",
            "tests/CMakeLists.txt",
        ],
        extensions: "c h cc cpp cxx hh hpp hxx",
        comments: LIKE_C,
        tests: "{test,tests,test_*,test-*,*_unittest,*_tests}.{c,cc,cpp}",
        runner_settings: "CMakeLists.txt *.cmake CMakePresets.json meson.build meson_options.txt \
                          meson.options configure configure.ac Makefile.am",
        litter: "*.o a.out *.gcda *.gcno",
        ..Files::NONE
    },
    // Projects in every language have a makefile.
    must_be_main: true,
    plan: plan::plan,
    printed_tests: results::tests,
    tally: results::tally,
    pasted: snippet::PASTED,
    scripts: snippet::scripts,
    ..Ecosystem::DEFAULT
};

use super::sample::Sample;
use crate::support::Repo;

const TESTS: (&str, &str) = (
    "tests/test_a.py",
    "import six\n\ndef test_locked(): assert six.__version__ == '1.15.0'\ndef test_old(): assert False\n",
);

#[test]
fn unittest_lists_its_tests_whatever_they_print() {
    let tests = "import unittest
class A(unittest.TestCase):
    def test_loud(self): print('hello', flush=True)
    def test_described(self): 'It has a docstring.'
    @unittest.skip('later')
    def test_skipped(self): pass
    def test_cases(self):
        for n in 1, 2:
            with self.subTest(n=n): self.fail()";
    Sample::new(&[("a.py", ""), ("tests/test_a.py", tests)]).lists_tests(2);
}

#[test]
fn poetry_installs_an_application_in_a_folder() {
    let manifest = "[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = '^3.9'\nsix = '1.15.0'";
    Sample::new(&[
        ("api/pyproject.toml", manifest),
        ("api/shares.py", "def each(people):\n    return 100 // people"),
        ("api/tests/test_a.py", TESTS.1),
    ])
    .lists_tests(1)
    .crashes("\nIn [1]: each(0)", "ZeroDivisionError: division by zero", ("api/shares.py", 2));
}

#[test]
fn an_old_commit_that_todays_dependencies_break_gets_those_of_its_day() {
    let sample = Sample::new(&[
        (
            "pyproject.toml",
            "[project]\nname = 'signs'\nversion = '1'\ndependencies = ['itsdangerous']",
        ),
        ("signs/__init__.py", "from itsdangerous import json\ndef first(of): return of[0]"),
    ]);
    Repo { path: sample.machine.path("repo") }.date_last_commit("2020-01-01T00:00:00Z");
    sample.crashes(
        "py\nfirst([])",
        "IndexError: list index out of range",
        ("signs/__init__.py", 2),
    );
}

#[test]
fn a_flask_application_is_served() {
    let app =
        "from flask import Flask\napp = Flask(__name__)\napp.get('/')(lambda: '<h1>Shop</h1>')";
    let sample = Sample::new(&[("requirements.txt", "flask\nsix==1.15.0"), ("app.py", app), TESTS]);
    sample.doctor().exits(0).says("ok    area public: answers at http://127.0.0.1:8000");
}

#[test]
fn an_extension_in_c_is_built_from_the_checkout() {
    let setup = "from setuptools import Extension, setup
setup(name='quick', version='1', py_modules=[], ext_modules=[Extension('quick', ['quick.c'])])";
    let source = r#"#include <Python.h>
static PyObject *first(PyObject *self, PyObject *list) { return PySequence_GetItem(list, 0); }
static PyMethodDef methods[] = {{"first", first, METH_O, NULL}, {NULL}};
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "quick", NULL, -1, methods};
PyMODINIT_FUNC PyInit_quick(void) { return PyModule_Create(&module); }"#;
    Sample::new(&[("setup.py", setup), ("quick.c", source)])
        .reproduces("python\nimport quick\nquick.first([])", "IndexError: list index out of range");
}

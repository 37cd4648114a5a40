//! Runs pasted Java: a program, a test, or a few statements.

use super::plan::CLASS_PATH_FILE;
use crate::layout::{file_name, is_aside};
use crate::pattern::pattern;
use crate::snippet::{Code, Pasted, Script};

pub const PASTED: Pasted = Pasted {
    labels: &["java"],
    looks: &[r"^import [\w.*]+;", r"\bstatic void main\(", r"System\.out\.print"],
    preambles: &[r"^\s+at [\w.$/<>]+\("],
    crashes: &[
        r#"^(?:Exception in thread "[^"\n]*" )?((?:[a-z]\w*\.)+[\w$]*(?:Exception|Error)(?:: \S.*|$))"#,
    ],
    // The virtual machine's own messages change from one release to the next.
    reworded: &[(
        r"^(java\.lang\.(?:NullPointer|\w*IndexOutOfBounds|ClassCast|NegativeArraySize)Exception): .*",
        "$1",
    )],
    frames: &[
        r"^\s+at (?:\S+/)?((?:[a-z_]\w*\.)*)[A-Z][^\s(]*\((\w+\.(?:java|kt|scala|groovy)):(\d+)\)",
    ],
    ..Pasted::DEFAULT
};

const HEADER: &str = r"^\s*(?:package|import) .*;.*\n";
const METHOD: &str = r"^\s*(?:@\w+\s+)*(?:(?:public|private|static) )*void (\w+)\(";
/// A type that starts at the margin, up to the brace that ends it there.
const TYPE: &str =
    r"^(?:@.*\n)*(?:\w+ )*(?:class|enum|interface|record) \w+(?:.*\}\n|(?s:.*?)^\}\n)";
const STANDARD: [&str; 7] =
    ["io", "math", "nio.charset", "nio.file", "time", "util", "util.stream"];

pub fn scripts(code: &Code) -> Vec<Script> {
    let (header, rest) = code.split(HEADER);
    let header = pattern(r"^package .*\n").replace_all(&header, "");
    let types = pattern(TYPE);
    let statements = types.replace_all(&rest, "");
    // As members of one class, they can all be public, whatever their names.
    let nested = types.find_iter(&rest).map(|it| {
        let keyword = pattern(
            r"^((?:public |final |abstract |private )*)(?:static )?(class|enum|interface|record) ",
        );
        keyword.replace(it.as_str(), "static $1$2 ").into_owned()
    });
    let nested: String = nested.collect();

    let members = if pattern(METHOD).is_match(&statements) {
        statements.into_owned()
    } else if statements.contains(['(', '=']) {
        let end = if statements.trim_end().ends_with(')') { ";" } else { "" };
        format!("void statements() throws Throwable {{\n{statements}{end}}}\n")
    } else {
        String::new()
    };
    let imports = missing_imports(code, &header);
    let text = format!("{header}{imports}\npublic class Repro {{\n{nested}{members}}}\n");

    let command = format!(
        "classes=.bot-artifacts/classes:$(find . -name {CLASS_PATH_FILE} -printf '%h/classes:'; \
         find . -name {CLASS_PATH_FILE} -exec paste -sd: {{}} + | paste -sd:) && \
         javac -nowarn -proc:none -encoding UTF-8 -cp \"$classes\" -d .bot-artifacts/classes .bot-artifacts/{{Repro,Launcher}}.java && \
         java -ea -cp \"$classes\" Launcher"
    );
    let script = Script::new(
        ".bot-artifacts/Repro.java",
        text,
        format!("mkdir -p .bot-artifacts/classes && {command}"),
    );
    vec![script.with(".bot-artifacts/Launcher.java", LAUNCHER)]
}

/// Calls the `main` that was pasted, or else each method that takes and returns nothing.
const LAUNCHER: &str = r#"import java.lang.reflect.*;
import java.util.*;

public class Launcher {
    public static void main(String[] arguments) throws Throwable {
        List<Method> methods = new ArrayList<>(Arrays.asList(Repro.class.getDeclaredMethods()));
        boolean hasOwn = !methods.isEmpty();
        for (Class<?> type : Repro.class.getDeclaredClasses()) {
            if (!hasOwn) methods.addAll(Arrays.asList(type.getDeclaredMethods()));
        }
        if (methods.stream().anyMatch(method -> method.getName().equals("main"))) {
            methods.removeIf(method -> !method.getName().equals("main"));
        } else {
            methods.removeIf(method -> method.getParameterCount() > 0 || method.getReturnType() != void.class);
        }
        for (Method method : methods) {
            if (!method.isSynthetic()) call(method, arguments);
        }
    }

    static void call(Method method, String[] arguments) throws Throwable {
        Object target = null;
        if (!Modifier.isStatic(method.getModifiers())) {
            Constructor<?> constructor = method.getDeclaringClass().getDeclaredConstructor();
            constructor.setAccessible(true);
            target = constructor.newInstance();
        }
        method.setAccessible(true);
        try {
            method.invoke(target, Arrays.copyOf(new Object[] {arguments}, method.getParameterCount()));
        } catch (InvocationTargetException crash) {
            throw crash.getCause();
        }
    }
}
"#;

fn missing_imports(code: &Code, header: &str) -> String {
    let declared = code.names(r"\b(?:class|enum|interface|record) (\w+)");
    let mut used = code.names(r"\b([A-Z]\w+)");
    used.retain(|name| !declared.contains(name) && !header.contains(&format!(".{name};")));
    let mut lines: String = STANDARD.iter().map(|it| format!("import java.{it}.*;\n")).collect();
    let mut sources: Vec<_> = code.tree.paths().filter(|path| !is_aside(path)).collect();
    sources.sort_by_key(|path| path.matches('/').count());
    for path in sources {
        let Some(name) = file_name(path).strip_suffix(".java") else { continue };
        if used.shift_remove(name)
            && let text = code.tree.text(path)
            && let Some(package) = pattern(r"^package ([\w.]+);").captures(&text)
            && pattern(r"^public ").is_match(&text)
        {
            lines += &format!("import {}.{name};\n", &package[1]);
        }
    }
    if (used.contains("Test") || code.has(r"(?:^|\s)assert[A-Z]")) && !header.contains("junit") {
        let build = code.tree.text("pom.xml") + &code.tree.text("build.gradle");
        let (junit, assertions) = match build.contains("jupiter") {
            true => ("org.junit.jupiter.api", "Assertions"),
            false => ("org.junit", "Assert"),
        };
        lines += &format!("import {junit}.*;\nimport static {junit}.{assertions}.*;\n");
    }
    lines
}

//! Builds a project with Maven or Gradle. Only set-up has the network, so it fetches all that the
//! build and the tests will ask for.

use crate::detect::{Plan, Tree, first_of, going_without};

/// The build leaves one in each module: the class path of its tests' dependencies.
pub const CLASS_PATH_FILE: &str = "class-path.txt";
const REPORTS: &str = ".bot-artifacts/junit";

/// A JDK that is not the system's has its own certificates, without those that the operator added.
const TRUST: &str = "store=/etc/ssl/certs/java/cacerts
[[ ! -f $store ]] || export JAVA_TOOL_OPTIONS=-Djavax.net.ssl.trustStore=$store";

/// Plugins that judge style or the machine, and would stop the tests from running.
const MAVEN_SKIPS: [&str; 7] =
    ["enforcer", "checkstyle", "rat", "spotless.check", "license", "animal.sniffer", "jacoco"];

/// Maven fetches its test runner only once tests start, so they are started, and stopped at once.
const FETCH_RUNNER: &str = "\
said=$(mvn -B -q --fail-never test -Dsurefire.timeout=1 -Dmaven.test.failure.ignore 2>&1) || true
if grep -E 'Could not (resolve|transfer)|could not be resolved' <<<\"$said\"";

/// Has Gradle go on after a failed test, and gives it tasks that fetch and list the dependencies.
const GRADLE_TASKS: &str = r#"mkdir -p ~/.gradle/init.d
cat >~/.gradle/init.d/reprobot.gradle <<'END'
allprojects { project ->
  plugins.withId('java') {
    tasks.withType(Test).configureEach { ignoreFailures = true; outputs.upToDateWhen { false } }
    tasks.register('fetchDependencies') {
      doLast {
        project.configurations.findAll { it.canBeResolved }.each { configuration ->
          def isNeeded = configuration.name ==~ /(?i)(test)?(compile|runtime)Classpath/
          configuration.incoming.artifactView { lenient = !isNeeded }.files.files
        }
      }
    }
    tasks.register('writeClassPath') {
      dependsOn 'testClasses', project.sourceSets.test.runtimeClasspath
      doLast { project.layout.buildDirectory.file('class-path.txt').get().asFile.text = project.sourceSets.test.runtimeClasspath.asPath }
    }
  }
}
END"#;

pub fn plan(plan: &mut Plan, tree: &Tree) {
    plan.tool("openjdk");
    plan.setup.push(TRUST.into());
    if tree.has("pom.xml") { maven(plan) } else { gradle(plan, tree) }
}

fn maven(plan: &mut Plan) {
    plan.tool("maven");
    plan.env("MAVEN_OPTS", &MAVEN_SKIPS.map(|plugin| format!("-D{plugin}.skip=true")).join(" "));
    let list = format!("dependency:build-classpath -Dmdep.outputFile=target/{CLASS_PATH_FILE}");
    plan.setup.extend([
        first_of([
            format!("mvn -B -q test-compile {list}"),
            going_without("some of its dependencies"),
        ]),
        format!("{FETCH_RUNNER}; then {}; fi", going_without("its test runner")),
        "find . -name pom.xml -not -path '*/target/*' -printf '%h/target\\0' | xargs -0 rm -rf"
            .into(),
    ]);
    plan.build.push(format!("mvn -B -q --offline test-compile {list}"));
    let test = "mvn -B --offline test -Dmaven.test.failure.ignore";
    check(plan, "maven", test, "*/surefire-reports/TEST-*.xml");
}

fn gradle(plan: &mut Plan, tree: &Tree) {
    plan.setup.push(GRADLE_TASKS.into());
    plan.tool("gradle");
    // The wrapper downloads the release that the project was written for.
    if tree.has("gradlew") {
        let unwrapped = going_without("the release of Gradle that gradlew names");
        plan.setup
            .push(format!("if sh gradlew --version; then touch ~/wrapped; else {unwrapped}; fi"));
    }
    let program = if tree.has("gradlew") {
        "$([[ -f ~/wrapped ]] && echo sh gradlew || echo gradle)"
    } else {
        "gradle"
    };
    let gradle =
        format!("{program} --no-daemon --console=plain -Dorg.gradle.configuration-cache=false");
    plan.setup.push(format!("{gradle} fetchDependencies"));
    plan.build.push(format!("{gradle} --offline writeClassPath"));
    check(plan, "gradle", &format!("{gradle} --offline test"), "*/test-results/*/TEST-*.xml");
}

/// Each module writes its own `reports`, which are gathered in one folder.
fn check(plan: &mut Plan, name: &str, test: &str, reports: &str) {
    let find = format!("find . -path '{reports}' -not -path './{REPORTS}/*'");
    let run = format!(
        "mkdir -p {REPORTS}; {find} -delete\ntrap \"{find} -exec cp --parents -t {REPORTS} {{}} +\" EXIT\n{test}\n"
    );
    plan.check(name, run).junit = Some(REPORTS.into());
}

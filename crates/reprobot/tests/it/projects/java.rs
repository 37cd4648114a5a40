use super::sample::Sample;

const SHARES: &str = "package shop;

public class Shares {
    public static int each(int people) { return Math.floorDiv(100, people); }
}";
const TEST: &str = "package shop;
import org.junit.jupiter.api.*;

class SharesTest {
    @Test void two() { Assertions.assertEquals(50, Shares.each(2)); }
    @Test void four() { Assertions.assertEquals(25, Shares.each(4)); }
    @Test void three() { Assertions.assertEquals(34, Shares.each(3)); }
}";
const ERROR: &str = "Exception in thread \"main\" java.lang.ArithmeticException: / by zero";

#[test]
fn maven_modules_build_and_test_offline() {
    let parent = "<groupId>shop</groupId><artifactId>all</artifactId><version>1</version>";
    let pom = |rest: &str| format!("<project><modelVersion>4.0.0</modelVersion>{rest}</project>");
    let root = pom(&format!(
        "{parent}<packaging>pom</packaging><modules><module>core</module></modules>
        <properties><maven.compiler.source>11</maven.compiler.source>
          <maven.compiler.target>11</maven.compiler.target></properties>
        <dependencies><dependency><groupId>org.junit.jupiter</groupId>
          <artifactId>junit-jupiter-api</artifactId><version>5.10.2</version><scope>test</scope>
        </dependency></dependencies>
        <build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId>
          <version>3.2.5</version></plugin></plugins></build>"
    ));
    let source = "core/src/main/java/shop/Shares.java";
    let program = "java\npackage mine;\nimport shop.Shares;\n\npublic class Main {\n  \
        public static void main(String[] args) {\n    Shares.each(0);\n  }\n}";
    Sample::new(&[
        ("pom.xml", &root),
        ("core/pom.xml", &pom(&format!("<parent>{parent}</parent><artifactId>core</artifactId>"))),
        (source, SHARES),
        ("core/src/test/java/shop/SharesTest.java", TEST),
    ])
    .crashes(program, ERROR, (source, 4))
    .crashes(
        "java\n@Test\nvoid none() {\n  assertEquals(0, Shares.each(0));\n}",
        ERROR,
        (source, 4),
    )
    .lists_tests(2);
}

#[test]
fn gradle_builds_and_tests_offline() {
    let build = "plugins { id 'java' }
        repositories { mavenCentral() }
        dependencies {
          testImplementation 'org.junit.jupiter:junit-jupiter:5.10.2'
          testRuntimeOnly 'org.junit.platform:junit-platform-launcher'
        }
        test { useJUnitPlatform() }";
    let source = "src/main/java/shop/Shares.java";
    Sample::new(&[
        ("build.gradle", build),
        (source, SHARES),
        ("src/test/java/shop/SharesTest.java", TEST),
    ])
    .crashes("java\nint each = Shares.each(0);", ERROR, (source, 4))
    .lists_tests(2);
}

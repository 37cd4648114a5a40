//! These samples have no dependencies, so they need none of their languages' registries.

use super::sample::Sample;

#[test]
fn a_gem_lists_its_tests_and_runs_a_session() {
    let tests = "require 'minitest/autorun'\nrequire 'shares'\nclass SharesTest < Minitest::Test
        def test_two; assert_equal 50, Shares.each(2); end
        def test_three; assert_equal 34, Shares.each(3); end\nend";
    Sample::new(&[
        ("shares.gemspec", ""),
        ("lib/shares.rb", "module Shares\n  def self.each(people); 100 / people; end\nend"),
        ("test/shares_test.rb", tests),
    ])
    .lists_tests(1)
    .crashes(
        "\nirb(main):001> Shares.each(0)",
        "a.rb:2:in `/': divided by 0 (ZeroDivisionError)",
        ("lib/shares.rb", 2),
    );
}

#[test]
fn a_composer_package_is_loaded() {
    let source = "<?php\nnamespace Shop;\nclass Shares { static function each($people) { return 100 / $people; } }";
    let error =
        "PHP Fatal error:  Uncaught DivisionByZeroError: Division by zero in /a/Shares.php:3";
    Sample::new(&[
        ("composer.json", r#"{"autoload": {"psr-4": {"Shop\\": "src/"}}}"#),
        ("src/Shares.php", source),
    ])
    .crashes("php\nShop\\Shares::each(0);", error, ("src/Shares.php", 3));
}

#[test]
fn a_dotnet_library_is_referenced() {
    let project = "<Project Sdk=\"Microsoft.NET.Sdk\"><PropertyGroup>\
        <TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework></PropertyGroup></Project>";
    let source =
        "public static class Shares {\n  public static int Each(int people) => 100 / people;\n}";
    let error = "Unhandled exception. System.DivideByZeroException: Attempted to divide by zero.";
    Sample::new(&[("Shares.csproj", project), ("Shares.cs", source)]).crashes(
        "csharp\nShares.Each(0);",
        error,
        ("Shares.cs", 2),
    );
}

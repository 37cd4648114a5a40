//! Issues fetched for the command line.

use reprobot_record::report::Report;

use super::fake::Fake;
use super::scene::Scene;
use crate::support::Ran;

fn save(scene: &Scene, issue: &[&str]) -> Ran {
    let mut command =
        scene.machine.reprobot(&["investigate", "--repo", "checkout", "--save-fixture"]);
    let api = scene.host.env().into_iter().filter(|(name, _)| *name == "GITHUB_API_URL");
    Ran::of(command.args(issue).envs(api).env("GITHUB_TOKEN", "token-of-sam"))
}

#[test]
fn an_issue_is_fetched_with_every_comment_by_number_or_address() {
    let (scene, _fake) = Scene::new();
    save(&scene, &["--live", "1"]).exits(2).says("GITHUB_REPOSITORY");
    scene.host.checkout.git(&["remote", "set-url", "origin", "git@github.com:acme/cart.git"]);
    save(&scene, &["--live", "9"]).exits(2).says("no issue 9 in acme/cart");

    let address = "https://github.com/acme/cart/issues/1#issuecomment-1";
    for (issue, comments) in [(&["--live", "1"][..], 4), (&[address], 8)] {
        (0..4).for_each(|_| drop(scene.say("sam", "Me too")));
        save(&scene, issue).exits(0);
        let fixture = scene.machine.read("checkout/.reprobot/fixtures/issue-1.json");
        let report = Report::parse(fixture.as_bytes()).unwrap();
        assert_eq!((report.author.as_deref(), report.comments.len()), (Some("rita"), comments));
    }
}

#[test]
fn the_token_goes_to_no_other_host() {
    let (scene, _fake) = Scene::new();
    let stranger = Fake::start();
    save(&scene, &[&format!("{}/acme/cart/issues/1", stranger.url)]).exits(2);
    let users: Vec<String> =
        stranger.world().requests.iter().map(|request| request.user.clone()).collect();
    assert_eq!(users, [""]);
}

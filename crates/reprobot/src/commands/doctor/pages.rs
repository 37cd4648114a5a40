//! Tries the browser, and each area's server and first page.

use anyhow::Result;
use reprobot_ecosystems::project::Area;
use reprobot_git::Changes;
use reprobot_sandbox::Command;
use reprobot_workspace::{Checkout, SERVER_TIMEOUT, Shell, browser, excerpt};

use super::checklist::{Checklist, failure};

/// Opens `$1`, and fails at a status from `$2` up or a blank page. The browser itself opens any page gladly.
const OPEN: &str = r#"
set -e
agent-browser open "$1" >/dev/null
status=$(agent-browser eval 'performance.getEntriesByType("navigation")[0].responseStatus')
((status < $2)) || { echo "the page answered $status"; exit 1; }
has_content='document.contentType != "text/html" || !!document.body?.innerText.trim() ||
  !!document.querySelector("body :is(img, svg, canvas, video, iframe, input, button)")'
((status >= 400)) || agent-browser wait --fn "$has_content" >/dev/null 2>&1 ||
  { echo "the page is blank"; agent-browser errors; exit 1; }
"#;

pub async fn try_each(list: &mut Checklist, checkout: &Checkout) -> Result<()> {
    let has_browser = try_browser(list, checkout).await?;
    for (name, area) in checkout.project().areas.iter().filter(|(_, area)| area.serve.is_some()) {
        let mut shell = checkout.shell(&Changes::new()).await??;
        try_area(list, &format!("area {name}"), &mut shell, area, has_browser).await?;
    }
    Ok(())
}

async fn try_browser(list: &mut Checklist, checkout: &Checkout) -> Result<bool> {
    if !browser::is_installed() {
        let detail = format!("not found, so browser bugs are skipped. {}", browser::REMEDY);
        let is_needed = checkout.project().areas.values().any(|area| area.login.is_some());
        if is_needed {
            list.fail("browser", &detail)
        } else {
            list.warn("browser", &detail)
        }
        return Ok(false);
    }
    let script = "agent-browser open about:blank && agent-browser screenshot /tmp/page.png";
    let mut shell = checkout.shell(&Changes::new()).await??;
    let output = shell.sandbox.run(Command::new(script).timeout(SERVER_TIMEOUT)).await?;
    if output.succeeded() {
        list.pass("browser", "Chromium runs in the sandbox");
    } else {
        list.fail("browser", &failure(browser::REMEDY, &output));
    }
    Ok(output.succeeded())
}

async fn try_area(
    list: &mut Checklist,
    subject: &str,
    shell: &mut Shell,
    area: &Area,
    has_browser: bool,
) -> Result<()> {
    let url = area.url.as_deref().unwrap_or_default();
    if let Some(log) = shell.serve(area, SERVER_TIMEOUT).await? {
        list.fail(subject, &format!("nothing answers at {url}; mend `serve` or `url`\n{log}"));
        return Ok(());
    }
    if !has_browser {
        list.pass(subject, &format!("answers at {url}"));
        return Ok(());
    }
    // An API need have nothing at its root, but the sign-in page must be there.
    let (page, lowest_fault, key) = match &area.login {
        Some(login) => (login.as_str(), "400", "login"),
        None => ("", "500", "serve"),
    };
    let open =
        Command::new(OPEN).arg(format!("{}{page}", url.trim_end_matches('/'))).arg(lowest_fault);
    let output = shell.sandbox.run(open.timeout(SERVER_TIMEOUT)).await?;
    let page = area.login.as_deref().unwrap_or("its page");
    if output.succeeded() {
        list.pass(subject, &format!("answers at {url}, and {page} opens"));
        return Ok(());
    }
    let log = Command::new(r#"tail -n 12 "$1""#).arg(shell.server_log().unwrap_or_default());
    let log = excerpt::of(&shell.sandbox.run(log).await?);
    let why = excerpt::of(&output);
    list.fail(
        subject,
        &format!("{page} does not open; mend `{key}`\n{why}\nThe server's log ends:\n{log}"),
    );
    Ok(())
}

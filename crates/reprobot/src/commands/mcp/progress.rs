//! A call's steps, as progress notifications.

use std::convert::Infallible;
use std::future::pending;
use std::time::Duration;

use reprobot_record::event::{Event, Events};
use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use tokio::sync::watch;
use tokio::time::timeout;

/// A client may give up on a call that is silent for a minute, so a long step is said again.
const REPEAT_EVERY: Duration = Duration::from_secs(15);

/// The listener for a call's events, and the work that passes them on if the client asked for that.
pub fn reported_to(
    context: &RequestContext<RoleServer>,
) -> (Events, impl Future<Output = Infallible>) {
    let (latest, mut steps) = watch::channel("Reading the repository".to_owned());
    let listener = latest.clone();
    let events = Events::new(move |event| {
        if let Event::Step { title } = event {
            listener.send_replace(title.to_string());
        }
    });
    let reporting = async move {
        // With no sender left, `changed` would stop waiting.
        let _open = latest;
        let Some(token) = context.meta.get_progress_token() else { return pending().await };
        let mut count = 0.0;
        loop {
            timeout(REPEAT_EVERY, steps.changed()).await.ok();
            let step = steps.borrow_and_update().clone();
            count += 1.0;
            let progress = ProgressNotificationParam::new(token.clone(), count).with_message(step);
            context.peer.notify_progress(progress).await.ok();
        }
    };
    (events, reporting)
}

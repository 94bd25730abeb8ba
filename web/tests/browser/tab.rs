//! What a person does in a browser, and sees there.

use std::time::{Duration, Instant};

use fantoccini::actions::{InputSource, KeyAction, KeyActions};
use fantoccini::elements::Element;
use fantoccini::{Client, Locator};
use serde_json::{Value, json};
use tally_api::testing::Farm;

use crate::chromium::Chromium;

/// Far longer than anything takes.
const PATIENCE: Duration = Duration::from_secs(30);

pub(crate) struct Tab {
    pub(crate) client: Client,
    chromium: Chromium,
    url: String,
}

impl Tab {
    pub(crate) async fn new(farm: &Farm) -> Self {
        let chromium = Chromium::start().await;
        Self { client: chromium.open().await, chromium, url: farm.url.clone() }
    }

    pub(crate) async fn logged_in(farm: &Farm, token: &str) -> Self {
        let (tab, service) = (Self::new(farm).await, &farm.service);
        let caller = service.access.authenticate(token).unwrap();
        let link =
            service.access.login_link(&service.access.authorise(&caller).unwrap()).await.unwrap();
        tab.go(&link.path).await;
        tab
    }

    pub(crate) async fn admin(farm: &Farm) -> Self {
        Self::logged_in(farm, &farm.admin_token).await
    }

    pub(crate) async fn go(&self, address: &str) {
        self.client.goto(&format!("{}{address}", self.url)).await.unwrap();
    }

    pub(crate) async fn find(&self, selector: &str) -> Element {
        let found = self.client.wait().at_most(PATIENCE).for_element(Locator::Css(selector)).await;
        found.unwrap_or_else(|error| panic!("{selector}: {error}"))
    }

    pub(crate) async fn click(&self, selector: &str) {
        self.find(selector).await.click().await.unwrap();
    }

    pub(crate) async fn press(&self, key: impl Into<char>) {
        let value = key.into();
        let keys = KeyActions::new("keyboard".into()).then(KeyAction::Down { value });
        self.client.perform_actions(keys.then(KeyAction::Up { value })).await.unwrap();
    }

    pub(crate) async fn eval(&self, expression: &str) -> Value {
        self.client.execute(&format!("return {expression}"), Vec::new()).await.unwrap()
    }

    /// Waits until an element shows this phrase.
    pub(crate) async fn sees(&self, selector: &str, phrase: &str) {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let text = async { self.client.find(Locator::Css(selector)).await?.text().await }.await;
            if text.as_ref().is_ok_and(|text| text.contains(phrase)) {
                return;
            }
            assert!(Instant::now() < deadline, "{selector} never showed {phrase:?}: {text:?}");
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }

    /// A command of the DevTools protocol.
    pub(crate) async fn devtools(&self, command: &str, parameters: Value) {
        let body = json!({ "cmd": command, "params": parameters });
        self.chromium.extension(&self.client, "goog/cdp/execute", body).await;
    }

    /// The console's errors and warnings since the last look.
    pub(crate) async fn console(&self) -> Vec<String> {
        let log =
            self.chromium.extension(&self.client, "se/log", json!({ "type": "browser" })).await;
        log.as_array().unwrap().iter().map(|entry| entry["message"].to_string()).collect()
    }

    /// Every test ends with this.
    pub(crate) async fn close_without_errors(self) {
        assert_eq!(self.console().await, [""; 0]);
    }
}

//! The board over loopback HTTP, in front of the real service.

mod access;
mod admin;
mod advice;
mod decisions;
mod forges;
mod forms;
mod history;
mod insight;
mod job;
mod leaks;
mod lists;
mod live;
mod login;
mod new_rule;
mod priority;
mod safety;
mod search;
mod sharing;
mod tasks;
mod truth;
mod workers;

use reqwest::redirect::Policy;
use reqwest::{RequestBuilder, Response};
use serde_json::{Value, json};
use tally_api::testing::Farm;

async fn farm() -> Farm {
    Farm::start_with(|_| {}, tally_web::router).await
}

/// A run of independent jobs with these names.
fn run_of(names: impl IntoIterator<Item = impl ToString>) -> Value {
    let jobs = names.into_iter().map(|name| json!({ "name": name.to_string(), "command": "true" }));
    json!({ "jobs": jobs.collect::<Vec<_>>() })
}

/// Sends its cookie with each request, and follows no redirect.
struct Browser {
    http: reqwest::Client,
    url: String,
    cookie: String,
}

impl Browser {
    fn new(farm: &Farm) -> Self {
        let http =
            reqwest::Client::builder().no_proxy().tls_certs_only([]).redirect(Policy::none());
        Self { http: http.build().unwrap(), url: farm.url.clone(), cookie: "theme=dark".into() }
    }

    async fn logged_in(farm: &Farm, token: &str) -> Self {
        let mut browser = Self::new(farm);
        browser.accept_cookie(&send(browser.post("/login", &[("token", token)])).await);
        browser
    }

    async fn admin(farm: &Farm) -> Self {
        Self::logged_in(farm, &farm.admin_token).await
    }

    fn accept_cookie(&mut self, response: &Response) {
        let cookie = header(response, "set-cookie").split(';').next().unwrap();
        self.cookie = format!("{}; {cookie}", self.cookie);
    }

    fn get(&self, address: &str) -> RequestBuilder {
        self.http.get(format!("{}{address}", self.url)).header("cookie", &self.cookie)
    }

    fn post(&self, address: &str, form: &[(&str, &str)]) -> RequestBuilder {
        let request = self.http.post(format!("{}{address}", self.url));
        let request = request.header("content-type", "application/x-www-form-urlencoded");
        request.header("cookie", &self.cookie).body(serde_urlencoded::to_string(form).unwrap())
    }

    async fn page(&self, address: &str) -> Html {
        let response = send(self.get(address)).await;
        assert_eq!(response.status(), 200, "{address}");
        Html::of(response).await
    }

    /// What a form on a new page carries.
    async fn csrf(&self) -> String {
        self.page("/account").await.between("name=\"csrf\" value=\"", "\"").unwrap().into()
    }
}

async fn send(request: RequestBuilder) -> Response {
    request.send().await.unwrap()
}

fn header<'a>(response: &'a Response, name: &str) -> &'a str {
    response.headers()[name].to_str().unwrap()
}

/// A page, or part of one.
struct Html(String);

impl Html {
    async fn of(response: Response) -> Self {
        assert_eq!(header(&response, "content-type"), "text/html; charset=utf-8");
        Self(response.text().await.unwrap())
    }

    fn between(&self, start: &str, end: &str) -> Option<&str> {
        Some(self.0.split_once(start)?.1.split_once(end)?.0)
    }

    #[track_caller]
    fn section(&self, id: &str) -> Self {
        let section = self.between(&format!("id=\"{id}\">"), "</section>");
        Self(section.unwrap_or_else(|| panic!("no section {id} in {}", self.0)).into())
    }

    fn next_page(&self) -> Option<String> {
        self.between("rel=\"next\" href=\"", "\"").map(unescape)
    }

    /// What a reader sees, with one space for each run of tags and white space.
    fn text(&self) -> String {
        let outside_tags =
            self.0.split('<').map(|piece| piece.split_once('>').map_or(piece, |it| it.1));
        unescape(&outside_tags.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" "))
    }

    /// Asserts that a reader sees these phrases, in this order.
    #[track_caller]
    fn says(&self, phrases: &[&str]) {
        let text = self.text();
        let mut rest = &*text;
        for phrase in phrases {
            let Some((_, after)) = rest.split_once(phrase) else {
                panic!("{phrase:?} is missing or out of order in: {text}");
            };
            rest = after;
        }
    }
}

fn unescape(html: &str) -> String {
    let escaped = ['<', '>', '"', '\'', '&'].into_iter();
    escaped
        .fold(html.into(), |text, it| text.replace(&format!("&#{};", it as u32), &it.to_string()))
}

//! Calls by path, for tests whose subject is a route or its JSON. Paths are relative to `/api/v1`.

use reqwest::{Method, RequestBuilder};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::request::Request;
use crate::{Call, Client};

impl Client {
    /// Gets JSON. The query is a struct, or `&()` for none.
    pub fn get<T: DeserializeOwned>(&self, path: &str, query: &impl Serialize) -> Call<T> {
        self.call(self.request(Method::GET, path).query(query))
    }

    /// Posts JSON and reads JSON.
    pub fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Call<T> {
        self.call(self.request(Method::POST, path).json(body))
    }

    /// Starts a request, with the client's token.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        Request::new(self, method, &format!("/api/v1{path}")).http
    }

    /// Sends a request from [`Client::request`], and reads JSON.
    pub fn call<T: DeserializeOwned>(&self, http: RequestBuilder) -> Call<T> {
        Request { http, ..Request::new(self, Method::GET, "") }.into()
    }
}

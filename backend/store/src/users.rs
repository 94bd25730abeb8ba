//! People who log in with a password.

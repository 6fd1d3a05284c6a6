//! The methods that use a generator, on the real small one. What is asserted must hold for any model.

mod failures;
mod methods;

use crate::session::Session;

fn session() -> Session {
    let mut session = Session::fast();
    session.run("SET grounded.generator = 'smollm'");
    session
}

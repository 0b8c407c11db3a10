//! Replies that are lost, truncated or replaced on their way to the client.

use super::Response;
use crate::spec::FaultKind;

const PAGE: &str = "<html><head><title>404 Not Found</title></head>\
                    <body><h1>404 Not Found</h1></body></html>";

/// What the record of calls says in place of an error code.
pub(super) fn name(fault: FaultKind) -> Option<&'static str> {
    match fault {
        FaultKind::LostReply => Some("LostReply"),
        FaultKind::NotFound | FaultKind::NotFoundHtml => Some("NotFound"),
        FaultKind::CutOff => Some("CutOff"),
        FaultKind::EmptyBody => Some("EmptyBody"),
        FaultKind::Throttle | FaultKind::Unavailable | FaultKind::Denied | FaultKind::Ignored => {
            None
        }
    }
}

/// What the client gets. `None` means that the connection breaks.
pub(super) fn apply(fault: Option<FaultKind>, mut response: Response) -> Option<Response> {
    let not_found =
        |body: &str| Response { status: 404, content_type: "text/html", body: body.into() };
    match fault {
        Some(FaultKind::LostReply) => return None,
        Some(FaultKind::NotFound) => response = not_found(""),
        Some(FaultKind::NotFoundHtml) => response = not_found(PAGE),
        Some(FaultKind::CutOff) => {
            response.body.truncate(response.body.floor_char_boundary(response.body.len() / 2));
        }
        Some(FaultKind::EmptyBody) => response.body.clear(),
        _ => {}
    }
    Some(response)
}

import grpc


class Error(Exception):
    """A call that failed.

    `code` is the name of a gRPC status code, such as "NOT_FOUND". `reason` is more exact and as
    stable, such as "ENTITY_NOT_FOUND"; it is "SERVER_UNREACHABLE" if no server answered.
    """

    def __init__(self, code: str, reason: str, message: str) -> None:
        super().__init__(code, reason, message)
        self.code = code
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return f"{self.message} [{self.reason}]"


def from_rpc(failure: grpc.RpcError, address: str) -> Error:
    code, details = failure.code().name, failure.details() or ""
    reason = dict(failure.trailing_metadata() or ()).get("orrery-reason")
    if reason is None and _means_unreachable(code, details):
        return Error(
            "UNAVAILABLE", "SERVER_UNREACHABLE", f"no server answers at {address}: {details}"
        )
    return Error(code, reason or code, details)


def _means_unreachable(code: str, details: str) -> bool:
    """For an error that has no reason, and so is not the server's.

    A proxy that loses its server resets the stream, which gRPC reports as INTERNAL or UNKNOWN.
    Those are also its codes for a proxy's own refusal, such as HTTP 413, and for an exception in
    this process. Both of these are final.
    """
    is_final = "status: 4" in details or details.startswith("Exception ")
    return code == "UNAVAILABLE" or (code in ("INTERNAL", "UNKNOWN") and not is_final)


def code_name(number: int) -> str:
    return next((code.name for code in grpc.StatusCode if code.value[0] == number), "UNKNOWN")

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
    if reason is None and code == "UNAVAILABLE":
        return Error(code, "SERVER_UNREACHABLE", f"no server answers at {address}: {details}")
    return Error(code, reason or code, details)


def code_name(number: int) -> str:
    return next((code.name for code in grpc.StatusCode if code.value[0] == number), "UNKNOWN")

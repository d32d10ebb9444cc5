version: v2
lint:
  use:
    - STANDARD
  except:
    # Methods answer with the thing itself, such as a World or a Picture, and share requests.
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_REQUEST_STANDARD_NAME
    - RPC_RESPONSE_STANDARD_NAME
  ignore_only:
    # A track's kinds are glTF's, and are always given.
    ENUM_ZERO_VALUE_SUFFIX:
      - orrery/v1/rig.proto
    # What is stored, or sent between our own processes, never becomes another package.
    PACKAGE_VERSION_SUFFIX:
      - orrery/draw/draw.proto
      - orrery/pod/pod.proto
      - orrery/stored/stored.proto
breaking:
  use:
    # The strictest: generated code and JSON keep working, as well as the bytes.
    - FILE

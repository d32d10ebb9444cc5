find_package(Protobuf REQUIRED GLOBAL)
find_package(gRPC CONFIG REQUIRED GLOBAL)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})

function(_orrery_generated_library name source header)
  add_library(${name} STATIC ${source} ${header})
  target_include_directories(${name} SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
  target_compile_options(${name} PRIVATE -O1)
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# Each orrery/v1/NAME.proto becomes the target orrery_proto_NAME, which holds its messages and
# links what it imports. A file with a service also becomes orrery_grpc_NAME.
file(GLOB protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} orrery/*/*.proto)
foreach(proto IN LISTS protos)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${proto})
  get_filename_component(name ${proto} NAME_WE)
  string(REGEX REPLACE "\\.proto$" "" stem ${generated}/${proto})

  file(STRINGS ${proto} imports REGEX "^import \"orrery/")
  list(TRANSFORM imports REPLACE "^.*/([a-z_]+)\\.proto.*$" "orrery_proto_\\1")
  file(STRINGS ${proto} services REGEX "^service ")

  set(outputs ${stem}.pb.cc ${stem}.pb.h)
  set(options --cpp_out=${generated})
  if(services)
    list(APPEND outputs ${stem}.grpc.pb.cc ${stem}.grpc.pb.h)
    list(APPEND options --grpc_out=${generated}
      --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
  endif()
  add_custom_command(OUTPUT ${outputs} DEPENDS ${proto}
    COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} ${options} ${proto})
  add_custom_target(orrery_generate_${name} DEPENDS ${outputs})
  add_dependencies(orrery_generated orrery_generate_${name})

  _orrery_generated_library(orrery_proto_${name} ${stem}.pb.cc ${stem}.pb.h
    ${imports} protobuf::libprotobuf)
  add_dependencies(orrery_proto_${name} orrery_generate_${name})
  if(services)
    _orrery_generated_library(orrery_grpc_${name} ${stem}.grpc.pb.cc ${stem}.grpc.pb.h
      orrery_proto_${name} gRPC::grpc++)
  endif()
endforeach()

orrery_subdirectories()

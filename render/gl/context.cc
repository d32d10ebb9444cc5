#include "render/gl/context.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <dlfcn.h>
#include <epoxy/egl.h>
#include <epoxy/gl.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <vector>

#include "sim/base/error.h"

namespace orrery::render {
namespace {

constexpr char kPackages[] =
    "on Debian, install libegl1, libopengl0, libegl-mesa0 and libgl1-mesa-dri, or a GPU's driver";

// EGL_DRM_RENDER_NODE_FILE_EXT, which is newer than libepoxy's headers.
constexpr EGLint kRenderNodeFile = 0x3377;

struct Candidate {
  Device device;  // What can be told without opening it.
  EGLDeviceEXT handle;
};

// libepoxy aborts when it cannot find a function, so those that may be missing are asked of EGL.
template <typename Function>
Function Find(const char* name) {
  return reinterpret_cast<Function>(eglGetProcAddress(name));
}

bool Lists(const char* extensions, const char* name) {
  return extensions != nullptr && epoxy_extension_in_string(extensions, name);
}

// libepoxy also aborts when it cannot load a library, so they are tried here first.
absl::Status CheckLibraries() {
  const auto loads = [](const char* name) { return dlopen(name, RTLD_LAZY) != nullptr; };
  const char* missing = !loads("libEGL.so.1")                              ? "libEGL.so.1"
                        : !loads("libOpenGL.so.0") && !loads("libGL.so.1") ? "libOpenGL.so.0"
                                                                           : nullptr;
  if (missing == nullptr) return absl::OkStatus();
  return Unavailable("EGL_MISSING", "%s cannot be loaded; %s", missing, kPackages);
}

absl::StatusOr<std::vector<Candidate>> FindCandidates() {
  ORRERY_RETURN_IF_ERROR(CheckLibraries());
  const char* extensions = eglQueryString(EGL_NO_DISPLAY, EGL_EXTENSIONS);
  std::array<EGLDeviceEXT, 64> handles{};
  EGLint count = 0;
  if (Lists(extensions, "EGL_EXT_platform_device")) {
    Find<PFNEGLQUERYDEVICESEXTPROC>("eglQueryDevicesEXT")(handles.size(), handles.data(), &count);
  }
  if (count == 0) return Unavailable("EGL_MISSING", "EGL has no driver; %s", kPackages);

  const auto query = Find<PFNEGLQUERYDEVICESTRINGEXTPROC>("eglQueryDeviceStringEXT");
  std::vector<Candidate> candidates;
  for (int i = 0; i < count; ++i) {
    const char* abilities = query(handles[i], EGL_EXTENSIONS);
    const char* file = nullptr;
    if (Lists(abilities, "EGL_EXT_device_drm_render_node")) {
      file = query(handles[i], kRenderNodeFile);
    }
    if (file == nullptr && Lists(abilities, "EGL_EXT_device_drm")) {
      file = query(handles[i], EGL_DRM_DEVICE_FILE_EXT);
    }
    candidates.push_back({{.index = i,
                           .file = file != nullptr ? file : "",
                           .software = Lists(abilities, "EGL_MESA_device_software")},
                          handles[i]});
  }
  return candidates;
}

// It asks for a robust context, in which a stray access cannot fault, and which reports resets.
// Some drivers report resets only to a robust context, and some have neither.
EGLContext CreateContext(EGLDisplay display, EGLConfig config) {
  std::vector<EGLint> attributes = {EGL_CONTEXT_MAJOR_VERSION,
                                    4,
                                    EGL_CONTEXT_MINOR_VERSION,
                                    3,
                                    EGL_CONTEXT_OPENGL_PROFILE_MASK,
                                    EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT,
                                    EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY,
                                    EGL_LOSE_CONTEXT_ON_RESET,
                                    EGL_CONTEXT_OPENGL_ROBUST_ACCESS,
                                    EGL_TRUE,
                                    EGL_NONE};
  // Each refusal drops the last attribute that is left, down to the three that are required.
  for (const size_t count : {5, 4, 3}) {
    attributes[2 * count] = EGL_NONE;
    EGLContext context = eglCreateContext(display, config, EGL_NO_CONTEXT, attributes.data());
    if (context != EGL_NO_CONTEXT) return context;
  }
  return EGL_NO_CONTEXT;
}

// Null, with the device's `problem` set, if it cannot be used. A display is shared by the whole
// process, so none is ever terminated.
std::unique_ptr<Context> TryToOpen(Candidate& candidate) {
  static std::mutex mutex;  // Drivers do not all expect to be started from two threads at once.
  const std::scoped_lock lock(mutex);
  const auto fail = [&](const char* problem) {
    candidate.device.problem = absl::StrFormat("%s (EGL error 0x%x)", problem, eglGetError());
    return nullptr;
  };

  EGLDisplay display = Find<PFNEGLGETPLATFORMDISPLAYEXTPROC>("eglGetPlatformDisplayEXT")(
      EGL_PLATFORM_DEVICE_EXT, candidate.handle, nullptr);
  if (display == EGL_NO_DISPLAY || !eglInitialize(display, nullptr, nullptr)) {
    return fail("its driver is missing or will not start");
  }
  const std::array<EGLint, 5> wanted = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE,
                                        EGL_OPENGL_BIT, EGL_NONE};
  EGLConfig config = nullptr;
  EGLint count = 0;
  if (!eglBindAPI(EGL_OPENGL_API) || !eglChooseConfig(display, wanted.data(), &config, 1, &count) ||
      count == 0) {
    return fail("it has no desktop OpenGL");
  }
  EGLContext context = CreateContext(display, config);
  if (context == EGL_NO_CONTEXT) return fail("it has no OpenGL 4.3");
  if (!eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context)) {
    fail("it cannot draw without a surface");
    eglDestroyContext(display, context);
    return nullptr;
  }

  Device& device = candidate.device;
  device.name = reinterpret_cast<const char*>(glGetString(GL_RENDERER));
  device.version = reinterpret_cast<const char*>(glGetString(GL_VERSION));
  // Mesa puts llvmpipe behind a display adapter that cannot draw.
  device.software |= device.name.starts_with("llvmpipe") || device.name.starts_with("softpipe");
  return std::make_unique<Context>(device, display, context);
}

bool Suits(const Device& device, std::string_view choice) {
  if (choice == "auto") return true;
  if (choice == "gpu") return !device.software;
  if (choice == "software") return device.software;
  return choice == std::to_string(device.index) || (!choice.empty() && choice == device.file);
}

}  // namespace

std::string Describe(const Device& device) {
  std::string line = absl::StrCat(device.index, ": ", device.software ? "software" : "GPU");
  if (!device.file.empty()) absl::StrAppend(&line, " ", device.file);
  if (!device.name.empty()) absl::StrAppend(&line, ", ", device.name, ", OpenGL ", device.version);
  if (!device.problem.empty()) absl::StrAppend(&line, ", unusable: ", device.problem);
  return line;
}

absl::StatusOr<std::vector<Device>> ListDevices() {
  ORRERY_ASSIGN_OR_RETURN(std::vector<Candidate> candidates, FindCandidates());
  std::vector<Device> devices;
  for (Candidate& candidate : candidates) {
    TryToOpen(candidate);
    devices.push_back(candidate.device);
  }
  return devices;
}

absl::StatusOr<std::unique_ptr<Context>> Context::Open(std::string_view choice) {
  ORRERY_ASSIGN_OR_RETURN(std::vector<Candidate> candidates, FindCandidates());
  // A device may turn out to be software only once it is open, so GPUs get a round to themselves.
  for (const bool gpus_only : {true, false}) {
    for (Candidate& candidate : candidates) {
      const auto is_wanted = [&] {
        return Suits(candidate.device, choice) && !(gpus_only && candidate.device.software);
      };
      if (!is_wanted() || !candidate.device.problem.empty()) continue;
      if (auto context = TryToOpen(candidate); context && is_wanted()) return context;
    }
  }
  std::vector<std::string> lines;
  bool named_one = false;
  for (const Candidate& candidate : candidates) {
    lines.push_back(Describe(candidate.device));
    named_one |= Suits(candidate.device, choice);
  }
  return Unavailable(
      "NO_RENDER_DEVICE", "--render-device %s finds nothing that can draw among [%s]; %s",
      Quoted(choice), absl::StrJoin(lines, "; "),
      named_one ? kPackages : "use auto, gpu, software, or a device's index or file");
}

Context::Context(Device device, void* display, void* context)
    : device_(std::move(device)), display_(display), context_(context) {
  if (epoxy_has_gl_extension("GL_ARB_robustness")) {
    reset_status_ = Find<PFNGLGETGRAPHICSRESETSTATUSARBPROC>("glGetGraphicsResetStatusARB");
  }
}

Context::~Context() {
  if (eglGetCurrentContext() == context_) Leave();
  eglDestroyContext(display_, context_);
}

bool Context::Enter() const {
  if (eglGetCurrentContext() != context_ &&
      !eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context_)) {
    return false;
  }
  return reset_status_ == nullptr || reset_status_() == GL_NO_ERROR;
}

void Context::Leave() const {
  eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
}

}  // namespace orrery::render

#include "server/host/imports/child.h"

int main() { return orrery::server::ImportChildMain(); }

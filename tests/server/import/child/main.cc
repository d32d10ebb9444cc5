#include "server/import/process/child.h"

int main() { return orrery::server::ImportChildMain(); }

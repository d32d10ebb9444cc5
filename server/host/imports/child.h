// The child's side of an Importer. The program that it runs starts with:
//
//   if (IsImportChild(argc, argv)) return ImportChildMain();

#pragma once

namespace orrery::server {

bool IsImportChild(int argc, const char* const* argv);

// Imports the request on the standard input, and answers on the standard output.
int ImportChildMain();

}  // namespace orrery::server

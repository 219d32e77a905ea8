/// \file
/// Cameras store a picture as the sensor saw it, and say in its Exif data how to turn it.
#pragma once

#include <istream>
#include <string>

#include "support/image.hpp"

namespace sample {

/// The picture that a grey image shows under Exif's orientation, from 1 to 8. Other values leave it as it is.
Image upright(Image stored, int orientation);

/// What the file's eXIf chunk holds, from its current position. Empty if it is no PNG file, or has none.
std::string png_exif(std::istream& file);

}  // namespace sample

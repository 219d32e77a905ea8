#pragma once

namespace gridloom {

/// Lets go of the drivers, for a host that unloads them or checks for leaks. A program need not call it to exit.
///
/// It waits for all work, and throws as a wait does. It then releases what the library keeps for reuse: kernels, pooled
/// memory, default streams, and each device's context. No other thread may be using gridloom meanwhile.
///
/// It gives true if the library holds no OpenCL object any more. An Array, Program, Stream or Event that is still alive
/// stays usable and keeps its device's context, and the result is then false. The next use opens a device again, but a
/// context of your own must be adopted anew.
bool shutdown();

}  // namespace gridloom

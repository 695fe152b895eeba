-- A client is sent only the entities that its player could see, so a free camera's surroundings are added.
local core = MCP.internal

local cameras = {}

core.Listen(
    "camera",
    function(camera) cameras[tostring(camera.name)] = core.IsEnabled() and core.VectorArg(camera, "origin") or nil end
)

hook.Add("SetupPlayerVisibility", "MCP_Cameras", function(viewer)
    if next(cameras) == nil or not viewer:IsListenServerHost() then return end
    for _, origin in pairs(cameras) do
        AddOriginToPVS(origin)
    end
end)

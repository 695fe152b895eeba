-- Saving screenshots on the host's machine. A guest's pictures are saved by the server.
local core = MCP.internal

local FOLDER = "mcp/screenshots/"
local KEPT_PER_HOST = 100

local function save(data, session)
    local folder = FOLDER .. string.lower(session) .. "/"
    file.CreateDir(folder)
    -- A picture that the user has renamed is theirs to keep.
    local earlier = {}
    for _, name in ipairs(file.Find(folder .. "*.jpg", "DATA", "namedesc") or {}) do
        if string.find(name, "^%d%d%d%d%d%d%.jpg$") then earlier[#earlier + 1] = name end
    end
    for index = KEPT_PER_HOST, #earlier do
        file.Delete(folder .. earlier[index])
    end
    local number = (tonumber(string.match(earlier[1] or "", "^%d+")) or 0) + 1
    local path = string.format("%s%06d.jpg", folder, number)
    return file.Write(path, data) ~= false and path or nil
end

--- A screenshot's result with its `path` and, if it was asked for `inline`, the picture itself.
function core.WithSavedScreenshot(result, data, session)
    result.path, result.unsaved_jpeg = save(data, session), nil
    if not result.path then
        return { ok = false, code = "write_failed", error = "Cannot write to data/" .. FOLDER .. ". Is the disk full?" }
    end
    if result.inline and istable(result.content) then
        result.content[2] = { type = "image", mimeType = "image/jpeg", data = util.Base64Encode(data, true) }
    end
    return result
end

-- The tree of VGUI panels.
local core = MCP.internal

local MAX_TEXT = 200

local function describe(panel)
    local x, y = panel:LocalToScreen(0, 0)
    local width, height = panel:GetSize()
    local row = { class = panel.ClassName or panel:GetClassName(), name = panel:GetName(), visible = panel:IsVisible() }
    row.x, row.y, row.width, row.height = x, y, width, height
    -- Addons override GetText freely, and a frame keeps its title elsewhere.
    local get = MCP.util.Getter(panel)
    local text = get("GetTitle") or get("GetText")
    if isstring(text) and text ~= "" then row.text = string.sub(text, 1, MAX_TEXT) end
    return row
end

local function childrenOf(panel, search)
    local children = {}
    for _, child in ipairs(panel:GetChildren()) do
        if IsValid(child) and (search.hidden or child:IsVisible()) then children[#children + 1] = child end
    end
    return children
end

local function addBranch(rows, panel, depth, search)
    if search.count == search.limit then
        search.truncated = true
        return
    end
    local row, children = describe(panel), childrenOf(panel, search)
    rows[#rows + 1], search.count = row, search.count + 1
    if #children == 0 then return end
    row.child_count = #children
    if depth == 0 then return end
    row.children = {}
    for _, child in ipairs(children) do
        addBranch(row.children, child, depth - 1, search)
    end
end

local function isWanted(panel, name)
    if name == nil then return true end
    local row = describe(panel)
    return core.Contains(table.concat({ tostring(row.class), row.name or "", row.text or "" }, "\n"), name)
end

local function addMatches(rows, parent, search)
    for _, panel in ipairs(childrenOf(parent, search)) do
        if isWanted(panel, search.name) then
            addBranch(rows, panel, search.depth, search)
        else
            addMatches(rows, panel, search)
        end
    end
end

core.Implement("gmod_panels", function(args)
    local search = {
        name = args.name,
        hidden = args.include_hidden,
        depth = args.depth or 4,
        limit = args.limit or 200,
        count = 0,
    }
    local rows = {}
    for _, root in ipairs({ vgui.GetWorldPanel(), GetHUDPanel() }) do
        if IsValid(root) then addMatches(rows, root, search) end
    end
    return { panels = rows, count = search.count, truncated = search.truncated == true }
end)

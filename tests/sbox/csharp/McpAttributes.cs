// The attributes of the editor's MCP server, which is newer than sbox-api.json.
using System;

namespace Editor.Mcp;

[AttributeUsage( AttributeTargets.Method )]
public class McpToolAttribute( string name ) : Attribute
{
	public string Name => name;
}

public static class McpTool
{
	public class ReadOnlyAttribute( string name ) : McpToolAttribute( name );
}

[AttributeUsage( AttributeTargets.Class )]
public class McpToolsetAttribute( string name, string description = null ) : Attribute
{
	public string Name => name;
	public string Description => description;
}

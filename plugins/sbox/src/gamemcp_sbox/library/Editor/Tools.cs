using System;
using System.Text.Json.Nodes;
using Editor.Mcp;

namespace GameMcp;

/// <summary>
/// What this library adds to the editor's MCP server. The editor finds these again after each hot reload and calls
/// them on the main thread. Each returns JSON text.
/// </summary>
[McpToolset( "gamemcp", "Bulk scene reads and console access for the game-mcp server" )]
public static class Tools
{
	/// <summary>Raised when an answer changes in a way that an older game-mcp cannot read.</summary>
	const int ProtocolVersion = 1;

	/// <summary>Whether game-mcp is switched on, and which scene it reads. game-mcp calls this before all else.</summary>
	/// <param name="client">Who is calling, for the dock.</param>
	/// <param name="activity">What the caller is about to do, for the dock's log. Empty logs nothing.</param>
	[McpTool.ReadOnly( "gamemcp_hello" )]
	public static string Hello( string client = "", string activity = "" )
	{
		var enabled = Activity.Enabled;
		Activity.Record( client, activity, refused: !enabled );

		return new JsonObject
		{
			["version"] = ProtocolVersion,
			["enabled"] = enabled,
			["scene"] = enabled ? SceneSnapshot.Describe( SceneSnapshot.CurrentSession ) : null
		}.ToJsonString();
	}

	/// <summary>Every object of the open scene, or of the running one in play mode, disabled ones included.</summary>
	[McpTool.ReadOnly( "gamemcp_snapshot" )]
	public static string Snapshot() => Answer( () => SceneSnapshot.Take( OpenSession() ) );

	/// <summary>The live value of every public property of a component, and why any could not be read.</summary>
	/// <param name="id">The component's id, from gamemcp_snapshot.</param>
	[McpTool.ReadOnly( "gamemcp_component" )]
	public static string ReadComponent( string id ) => Answer( () =>
	{
		var session = OpenSession();
		var component = session.Scene.Directory.FindComponentByGuid( Guid.Parse( id ) )
			?? throw new Exception( $"The scene no longer has the component {id}." );

		var answer = ComponentReader.Read( component );
		answer["scene"] = SceneSnapshot.Describe( session );
		return answer;
	} );

	/// <summary>Convars and console commands with their value, help, flags and declaring type.</summary>
	/// <param name="filter">Part of the name, in any case. Empty lists all.</param>
	[McpTool.ReadOnly( "gamemcp_convars" )]
	public static string ListConVars( string filter = "" ) => Answer( () => ConsoleAccess.List( filter ?? "" ) );

	/// <summary>Run a console command and return what it logged, errors included.</summary>
	/// <param name="command">The command line.</param>
	[McpTool( "gamemcp_console" )]
	public static string RunCommand( string command ) => Answer( () => ConsoleAccess.Run( command ) );

	static Editor.SceneEditorSession OpenSession()
	{
		return SceneSnapshot.CurrentSession ?? throw new Exception( "No scene is open in the editor." );
	}

	static string Answer( Func<JsonObject> work )
	{
		if ( !Activity.Enabled )
			throw new Exception( "game-mcp is switched off in its dock." );

		try
		{
			var answer = work();
			answer["version"] = ProtocolVersion;
			return answer.ToJsonString();
		}
		catch ( Exception error )
		{
			Activity.Note( $"Failed: {error.Message}" );
			throw;
		}
	}
}

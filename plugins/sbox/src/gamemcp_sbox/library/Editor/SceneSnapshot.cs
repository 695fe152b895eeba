using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text.Json.Nodes;
using Editor;
using Sandbox;

namespace GameMcp;

/// <summary>A whole scene in one answer, so that game-mcp sees it as it was in a single frame.</summary>
internal static class SceneSnapshot
{
	/// <summary>The running game, or else the open tab. Game.ActiveScene is only a placeholder while editing.</summary>
	public static SceneEditorSession CurrentSession
	{
		get
		{
			var session = SceneEditorSession.All.Select( tab => tab.GameSession ).FirstOrDefault( game => game is not null )
				?? SceneEditorSession.Active;
			return session?.Scene is null ? null : session;
		}
	}

	public static JsonObject Describe( SceneEditorSession session )
	{
		if ( session is null )
			return null;

		return new JsonObject
		{
			["name"] = session.Scene.Name ?? "",
			["path"] = session.Scene.Source?.ResourcePath,
			["playing"] = session is GameEditorSession
		};
	}

	/// <summary>The list is flat, because JSON writers limit nesting. Each object has the index of its parent.</summary>
	public static JsonObject Take( SceneEditorSession session )
	{
		var objects = new JsonArray();
		var pending = new Queue<(GameObject Item, int? Parent)>();

		// A prefab's tab is itself the prefab's root object, with components of its own.
		var roots = session.Scene is PrefabScene ? new List<GameObject> { session.Scene } : session.Scene.Children;
		foreach ( var root in roots )
			pending.Enqueue( (root, null) );

		while ( pending.TryDequeue( out var next ) )
		{
			foreach ( var child in next.Item.Children )
				pending.Enqueue( (child, objects.Count) );

			objects.Add( (JsonNode)Describe( next.Item, next.Parent ) );
		}

		return new JsonObject { ["scene"] = Describe( session ), ["objects"] = objects };
	}

	static JsonObject Describe( GameObject item, int? parent ) => new()
	{
		["id"] = item.Id.ToString(),
		["parent"] = parent,
		["name"] = item.Name ?? "",
		["enabled"] = item.Enabled,
		["tags"] = new JsonArray( item.Tags.TryGetAll().Select( tag => (JsonNode)tag ).ToArray() ),
		["world"] = Describe( item.WorldPosition, item.WorldRotation, item.WorldScale ),
		["local"] = Describe( item.LocalPosition, item.LocalRotation, item.LocalScale ),
		["prefab"] = item.IsPrefabInstanceRoot ? item.PrefabInstanceSource : null,
		["networkMode"] = item.NetworkMode.ToString(),
		["networkRoot"] = item.IsNetworkRoot,
		["components"] = new JsonArray( item.Components.GetAll().Where( part => part is not null ).Select( Describe ).ToArray() )
	};

	static JsonNode Describe( Component component ) => new JsonObject
	{
		["id"] = component.Id.ToString(),
		["type"] = component.GetType().Name,
		["enabled"] = component.Enabled
	};

	static JsonArray Describe( Vector3 position, Rotation rotation, Vector3 scale ) => new(
		Numbers( position.x, position.y, position.z ),
		Numbers( rotation.x, rotation.y, rotation.z, rotation.w ),
		Numbers( scale.x, scale.y, scale.z ) );

	/// <summary>As a scene file has them, whatever the user's language. Text can also hold NaN, which JSON cannot.</summary>
	static JsonNode Numbers( params float[] values )
	{
		return string.Join( ",", values.Select( value => value.ToString( CultureInfo.InvariantCulture ) ) );
	}
}

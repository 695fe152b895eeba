// Loads the library as the editor would, and takes orders as JSON lines on stdin.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.Loader;
using System.Text.Json.Nodes;
using Editor;
using Editor.Mcp;
using Sandbox;

static class Host
{
	static string libraryPath;
	static Assembly library;
	static Widget dock;

	static void Main( string[] arguments )
	{
		// As for a user in Germany.
		var culture = (CultureInfo)CultureInfo.InvariantCulture.Clone();
		culture.NumberFormat.NumberDecimalSeparator = ",";
		CultureInfo.CurrentCulture = culture;

		libraryPath = arguments[0];
		Reload();
		while ( Console.ReadLine() is { } line )
		{
			var answer = new JsonObject();
			try
			{
				answer["value"] = Obey( JsonNode.Parse( line ) );
			}
			catch ( Exception error )
			{
				answer["error"] = $"Exception: {error.GetBaseException().Message}";
			}

			Console.WriteLine( answer.ToJsonString() );
		}
	}

	static JsonNode Obey( JsonNode order ) => (string)order["order"] switch
	{
		"open" => Open( order["tabs"].AsArray() ),
		"reload" => Reload(),
		"tools" => new JsonArray( Tools().Select( Describe ).ToArray() ),
		"call" => Call( (string)order["name"], order["arguments"] ),
		"dock" => ShowDock( (bool?)order["tick"] ),
		_ => throw new ArgumentException( "unknown order" )
	};

	/// <summary>A fresh copy of the library. Gives how many listeners the old one left behind.</summary>
	static JsonNode Reload()
	{
		library = new AssemblyLoadContext( null ).LoadFromStream( new MemoryStream( File.ReadAllBytes( libraryPath ) ) );
		dock = (Widget)Activator.CreateInstance( library.GetTypes().Single( type => type.IsDefined( typeof( DockAttribute ) ) ), [null] );
		return EditorUtility.Loggers.Count;
	}

	static IEnumerable<MethodInfo> Tools() => library.GetTypes()
		.SelectMany( type => type.GetMethods( BindingFlags.Public | BindingFlags.Static ) )
		.Where( method => method.IsDefined( typeof( McpToolAttribute ) ) );

	static string NameOf( MethodInfo tool ) => tool.GetCustomAttribute<McpToolAttribute>().Name;

	static JsonNode Describe( MethodInfo tool ) => new JsonObject
	{
		["name"] = NameOf( tool ),
		["readOnly"] = tool.IsDefined( typeof( McpTool.ReadOnlyAttribute ) ),
		["parameters"] = new JsonArray( tool.GetParameters().Select( parameter => (JsonNode)parameter.Name ).ToArray() )
	};

	static JsonNode Call( string name, JsonNode arguments )
	{
		var tool = Tools().Single( method => NameOf( method ) == name );
		var values = tool.GetParameters().Select( parameter => (string)arguments[parameter.Name] ?? parameter.DefaultValue );
		return (string)tool.Invoke( null, values.ToArray() );
	}

	/// <summary>Runs one frame, and gives what each widget shows.</summary>
	static JsonNode ShowDock( bool? tick )
	{
		var box = dock.Layout.Widgets.OfType<Checkbox>().Single();
		if ( tick is not null )
		{
			box.Value = tick.Value;
			box.Toggled();
		}

		dock.GetType().GetMethods().Single( method => method.IsDefined( typeof( EditorEvent.FrameAttribute ) ) ).Invoke( dock, null );
		return new JsonArray( dock.Layout.Widgets
			.Select( widget => widget == box ? box.Value : (JsonNode)((widget as Label)?.Text ?? ((TextEdit)widget).PlainText) )
			.ToArray() );
	}

	static JsonNode Open( JsonArray tabs )
	{
		SceneEditorSession.All.Clear();
		SceneEditorSession.Active = null;
		foreach ( var tab in tabs )
		{
			var kind = (string)tab["kind"];
			var session = kind == "Game" ? SceneEditorSession.All[0].GameSession = new() : new SceneEditorSession();
			var scene = session.Scene = kind == "Prefab" ? new PrefabScene() : new Scene();
			scene.Name = (string)tab["name"];
			scene.Source = new( (string)tab["path"] );

			var objects = new List<GameObject>();
			foreach ( var entry in tab["objects"].AsArray() )
				objects.Add( Create( entry, entry["parent"] is null ? scene : objects[(int)entry["parent"]], scene ) );

			SceneEditorSession.All.Add( session );
			if ( (bool)tab["active"] )
				SceneEditorSession.Active = session;
		}

		return null;
	}

	static GameObject Create( JsonNode entry, GameObject parent, Scene scene )
	{
		var item = new GameObject
		{
			Id = Guid.Parse( (string)entry["id"] ),
			Name = (string)entry["name"],
			Enabled = (bool)entry["enabled"],
			IsNetworkRoot = (bool)entry["networkRoot"],
			NetworkMode = Enum.Parse<NetworkMode>( (string)entry["networkMode"] ),
			IsPrefabInstanceRoot = entry["prefab"] is not null,
			// Every descendant of an instance names its prefab.
			PrefabInstanceSource = (string)entry["prefab"] ?? parent.PrefabInstanceSource
		};
		(item.WorldPosition, item.WorldRotation, item.WorldScale) = ReadTransform( entry["world"] );
		(item.LocalPosition, item.LocalRotation, item.LocalScale) = ReadTransform( entry["local"] );
		item.Tags.AddRange( entry["tags"].AsArray().GetValues<string>() );

		foreach ( var part in entry["components"].AsArray() )
		{
			var component = (Component)Activator.CreateInstance( Type.GetType( (string)part["type"] ) );
			(component.Id, component.Enabled, component.GameObject) = (Guid.Parse( (string)part["id"] ), (bool)part["enabled"], item);
			item.Components.Add( scene.Directory[component.Id] = component );
		}

		parent.Children.Add( item );
		return item;
	}

	static (Vector3, Rotation, Vector3) ReadTransform( JsonNode parts )
	{
		var n = string.Join( ",", parts.AsArray().GetValues<string>() ).Split( ',' )
			.Select( number => float.Parse( number, CultureInfo.InvariantCulture ) ).ToArray();
		return (new( n[0], n[1], n[2] ), new( n[3], n[4], n[5], n[6] ), new( n[7], n[8], n[9] ));
	}
}

using System;
using System.Collections;
using System.Globalization;
using System.Linq;
using System.Reflection;
using System.Text.Json.Nodes;
using Sandbox;

namespace GameMcp;

/// <summary>Reads a component's public properties, in the forms that a scene file uses where there is one.</summary>
internal static class ComponentReader
{
	// Game objects link to each other, and a sequence may have no end.
	const int MaxDepth = 3;
	const int MaxItems = 100;

	public static JsonObject Read( Component component )
	{
		var properties = new JsonObject();
		var unreadable = new JsonObject();

		foreach ( var property in Readable( component.GetType() ) )
		{
			try
			{
				properties[property.Name] = ToJson( property.GetValue( component ), 0 );
			}
			catch ( Exception error )
			{
				var cause = error.GetBaseException();
				unreadable[property.Name] = $"{cause.GetType().Name}: {cause.Message}";
			}
		}

		return new JsonObject { ["properties"] = properties, ["unreadable"] = unreadable };
	}

	static PropertyInfo[] Readable( Type type )
	{
		// A property that hides an inherited one is listed before it.
		return type.GetProperties( BindingFlags.Public | BindingFlags.Instance )
			.Where( property => property.GetGetMethod() is not null && property.GetIndexParameters().Length == 0 )
			.DistinctBy( property => property.Name )
			.ToArray();
	}

	static JsonNode ToJson( object value, int depth ) => value switch
	{
		null => null,
		string text => text,
		bool flag => flag,
		Enum => value.ToString(),
		float number when !float.IsFinite( number ) => number.ToString( CultureInfo.InvariantCulture ),
		double number when !double.IsFinite( number ) => number.ToString( CultureInfo.InvariantCulture ),
		GameObject item => new JsonObject { ["_type"] = "gameobject", ["go"] = item.Id.ToString(), ["name"] = item.Name },
		Component component => new JsonObject
		{
			["_type"] = "component",
			["component_id"] = component.Id.ToString(),
			["go"] = component.GameObject?.Id.ToString(),
			["component_type"] = component.GetType().Name
		},
		Resource resource => resource.ResourcePath,
		_ when depth >= MaxDepth => value.ToString(),
		IDictionary entries => EntriesToJson( entries, depth ),
		IEnumerable items => ItemsToJson( items, depth ),
		ValueType => Json.ToNode( value ),
		_ => Summarise( value, depth )
	};

	static JsonNode ItemsToJson( IEnumerable items, int depth )
	{
		var array = new JsonArray();
		foreach ( var item in items )
		{
			if ( array.Count == MaxItems )
			{
				array.Add( (JsonNode)"(more)" );
				break;
			}

			array.Add( ToJson( item, depth + 1 ) );
		}

		return array;
	}

	static JsonNode EntriesToJson( IDictionary entries, int depth )
	{
		var json = new JsonObject();
		foreach ( var key in entries.Keys.Cast<object>().Take( MaxItems ) )
			json[key.ToString()] = ToJson( entries[key], depth + 1 );

		if ( entries.Count > MaxItems )
			json["(more)"] = entries.Count - MaxItems;

		return json;
	}

	/// <summary>The game's own classes are opened. The engine's are not: their getters can wait or reach native code.</summary>
	static JsonNode Summarise( object value, int depth )
	{
		var type = value.GetType();
		if ( value is Delegate || type.Assembly.GetName().Name.Split( '.' )[0] is "Sandbox" or "System" or "Facepunch" )
			return value.ToString();

		var json = new JsonObject();
		foreach ( var property in Readable( type ) )
			json[property.Name] = ToJson( property.GetValue( value ), depth + 1 );

		return json;
	}
}

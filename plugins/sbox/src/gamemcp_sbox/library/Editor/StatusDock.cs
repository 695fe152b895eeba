using Editor;

namespace GameMcp;

/// <summary>Status, connected clients, the activity log and the on/off switch.</summary>
[Dock( "Editor", "game-mcp", "smart_toy" )]
public class StatusDock : Widget
{
	readonly Checkbox enabledBox;
	readonly Label statusLabel;
	readonly TextEdit clientList;
	readonly TextEdit activityLog;

	string shownState;

	public StatusDock( Widget parent ) : base( parent )
	{
		Layout = Layout.Column();
		Layout.Margin = 8;
		Layout.Spacing = 4;

		enabledBox = Layout.Add( new Checkbox( "Let game-mcp use this editor", this ) { Value = Activity.Enabled } );
		// A method, not a lambda: a hot reload can always find a method again.
		enabledBox.Toggled = OnSwitched;

		statusLabel = Layout.Add( new Label( this ) { WordWrap = true } );
		Layout.Add( new Label( "Clients", this ) );
		clientList = Layout.Add( new TextEdit( this ) { ReadOnly = true, MaximumHeight = 64 } );
		Layout.Add( new Label( "Activity", this ) );
		activityLog = Layout.Add( new TextEdit( this ) { ReadOnly = true }, 1 );

		ShowState();
	}

	void OnSwitched() => Activity.Enabled = enabledBox.Value;

	/// <summary>The dock looks for changes itself, so that nothing static holds on to it.</summary>
	[EditorEvent.Frame]
	public void ShowState()
	{
		var enabled = Activity.Enabled;
		var clients = Activity.Clients;
		var names = string.Join( "\n", clients );
		var state = $"{enabled} {Activity.Revision} {names}";
		if ( state == shownState )
			return;

		shownState = state;
		enabledBox.Value = enabled;
		statusLabel.Text = !enabled ? "Off: game-mcp's calls are refused."
			: clients.Length == 0 ? "On: waiting for a client."
			: $"On: {clients.Length} connected.";
		clientList.PlainText = names;
		activityLog.PlainText = string.Join( "\n", Activity.NewestFirst );
	}
}

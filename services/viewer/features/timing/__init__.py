"""An order's timing: its staging, its speed, its marks and its time of arrival."""
